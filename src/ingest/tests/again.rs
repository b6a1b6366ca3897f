//! What ingesting again does, after the file or the user changed something.

use super::*;

const TIDES: &str = "# Tides\nHigh at noon.";
const FERRY: &str = "# Ferry\nAt six.";
const BUS: &str = "# Bus\nAt seven.";

impl Desk {
    fn save(&self, name: &str, sections: &[&str]) -> ChunkCounts {
        self.write(name, sections.join("\n\n"));
        self.ingest(name).chunks
    }
}

#[test]
fn an_unchanged_file_writes_no_record() {
    let desk = Desk::new();
    desk.save("a.md", &[TIDES, FERRY, TIDES]);
    desk.save("b.md", &[BUS, FERRY]);
    let before = desk.digests();
    let counts = desk.ingest("").chunks;
    assert_eq!(counts, ChunkCounts { processed: 4, unchanged: 4, ..<_>::default() });
    assert_eq!(desk.digests(), before);
}

#[test]
fn only_changed_chunks_are_replaced_and_the_rest_are_renumbered() {
    let desk = Desk::new();
    desk.save("a.md", &[TIDES, FERRY]);
    let ferry = desk.chunk(FERRY);
    let counts = desk.save("a.md", &[FERRY, BUS]);
    assert_eq!((counts.stored, counts.unchanged, counts.removed), (1, 1, 1));
    assert_eq!(desk.current(), [BUS, FERRY]);
    assert_eq!(desk.chunk(FERRY).metadata["chunk_index"], 0);
    assert_eq!(desk.chunk(FERRY).updated_at, ferry.updated_at);

    assert_eq!(desk.save("a.md", &[TIDES]).stored, 1);
    assert_eq!(desk.current(), [TIDES]);
}

#[test]
fn a_text_in_two_files_stays_until_both_drop_it() {
    for (first, last) in [("a.md", "b.md"), ("b.md", "a.md")] {
        let desk = Desk::new();
        desk.save("a.md", &[FERRY]);
        desk.save("b.md", &[BUS, FERRY]);
        desk.save(first, &[TIDES]);
        assert!(desk.chunk(FERRY).is_current());
        assert_eq!(desk.chunk(FERRY).metadata["file_name"], last);
        desk.save(last, &[TIDES]);
        assert_eq!(desk.current(), [TIDES]);
    }
}

#[test]
fn a_text_in_very_many_files_outgrows_no_limit_and_is_kept() {
    let desk = Desk::new();
    let names: Vec<_> = (0..120).map(|number| format!("{number:0200}.md")).collect();
    names.iter().for_each(|name| desk.write(name, FERRY));
    desk.ingest("");
    names[..119].iter().for_each(|name| desk.write(name, ""));
    desk.ingest("");
    assert_eq!(desk.current(), [FERRY]);
}

#[test]
fn the_users_own_memory_is_never_touched() {
    let desk = Desk::new();
    let source_file = name::written(&desk.path("a.md"));
    let key = desk.device.add_with(FERRY, |new| {
        new.metadata
            .extend([("source_file".into(), source_file.into()), ("chunk_index".into(), 0.into())]);
    });
    let own = desk.device.memory(&key);
    desk.save("a.md", &[TIDES, FERRY]);
    desk.save("a.md", &[TIDES]);
    assert_eq!(desk.device.memory(&key), own);
}

#[test]
fn a_rewritten_chunk_stays_rewritten() {
    let desk = Desk::new();
    desk.save("a.md", &[FERRY]);
    let rewrite =
        desk.device.edit(&Key::of_content(FERRY), |it| it.content = Some("At ten.".into()));
    desk.save("a.md", &[FERRY]);
    assert_eq!(desk.current(), ["At ten."]);
    assert_eq!(desk.save("a.md", &[BUS]).removed, 0);
    assert_eq!(desk.device.memory(&rewrite.key).state(), rewrite.state());
}

#[test]
fn a_deleted_chunk_returns_only_on_request() {
    let desk = Desk::new();
    desk.save("a.md", &[TIDES, FERRY]);
    desk.device.delete(&[Key::of_content(FERRY).as_str()]).unwrap();
    assert_eq!(desk.ingest("a.md").chunks.left_deleted, 1);
    assert_eq!(desk.save("a.md", &[FERRY, BUS]).left_deleted, 1);
    assert_eq!(desk.current(), [BUS]);
    desk.try_ingest("a.md", |it| it.restore_deleted = true).unwrap();
    assert_eq!(desk.current(), [BUS, FERRY]);
}

#[test]
fn an_old_chunk_that_the_user_restored_stays() {
    let desk = Desk::new();
    desk.save("a.md", &[FERRY]);
    desk.save("a.md", &[BUS]);
    desk.device.restore(&[Key::of_content(FERRY).as_str()]).unwrap();
    desk.save("a.md", &[TIDES]);
    assert_eq!(desk.current(), [FERRY, TIDES]);
}

#[test]
fn new_tags_are_added_but_not_those_that_the_user_took_off() {
    let desk = Desk::new();
    desk.write("a.md", FERRY);
    desk.try_ingest("a.md", |it| it.tags = ["draft"].into()).unwrap();
    desk.device.edit(&Key::of_content(FERRY), |it| it.remove_tags = ["draft"].into());
    desk.try_ingest("a.md", |it| it.tags = ["draft,trip"].into()).unwrap();
    assert_eq!(desk.chunk(FERRY).tags, ["trip"]);
}

#[test]
fn a_file_that_breaks_keeps_its_chunks_and_one_that_vanishes_does_not() {
    let desk = Desk::new();
    desk.write("a.json", r#"{"pier": 4}"#);
    desk.save("b.md", &[FERRY]);
    desk.ingest("");
    desk.write("a.json", r#"{"pier": "#);
    std::fs::remove_file(desk.path("b.md")).unwrap();
    assert_eq!(desk.ingest("").failed.len(), 1);
    assert_eq!(desk.current(), ["pier: 4"]);
}
