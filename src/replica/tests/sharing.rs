use serde_json::json;

use crate::sync::test_log::TestLog;
use crate::testing::{Device, converge, model};
use crate::{
    Books, Checkout, Error, Horizon, NewLink, Options, Replica, Search, Update, Verdict, Work,
};

fn member(seed: u64) -> Device {
    Device::member(seed, "ida", None)
}

fn in_project(device: &Device, content: &str, project: &str) -> crate::Key {
    device.add_with(content, |new| drop(new.metadata.insert("project".into(), project.into())))
}

#[test]
fn a_shared_copy_has_the_text_and_its_filing_and_nothing_that_leads_back() {
    let (own, team) = (Device::new(1), member(2));
    let draft = own.add_with("Deploy on any day", |new| {
        (new.tags, new.memory_type) = (["deploy"].into(), Some("decision".into()));
        new.metadata =
            json!({"project": "shop", "conversation_id": "PRIVATE"}).as_object().unwrap().clone();
    });
    let key = own.edit(&draft, |it| it.content = Some("Never deploy on Fridays".into())).key;
    own.link(&NewLink::new(key.as_str(), own.add("PRIVATE worry").as_str())).unwrap();
    own.rate(key.as_str(), Verdict::Up, Some("PRIVATE remark")).unwrap();

    let copy = team.share(&own.memory(&key)).unwrap().memory;
    assert_eq!(
        (&copy.tags[..], copy.memory_type.as_deref()),
        (&["deploy".to_owned()][..], Some("decision"))
    );
    assert_eq!(json!([copy.metadata, copy.origin]), json!([{"project": "shop"}, {"user": "ida"}]));
    for trace in ["PRIVATE", "any day", "laptop", draft.as_str()] {
        assert!(!team.files_hold(trace), "{trace}");
    }
    assert!(own.share(&copy).is_err());
}

#[test]
fn what_a_member_reads_and_calls_a_project_is_never_written() {
    let (log, team) = (TestLog::new(), member(1));
    in_project(&team, "The ferry leaves at six", "example.com/acme/shop");
    team.try_sync(&log).unwrap();
    let fork = Checkout::default().with_name("example.com/ida/fork").with_identity("one");
    let at_work =
        team.working_in(&fork.with_other_names(["example.com/acme/shop".to_owned()])).unwrap();
    for _ in 0..3 {
        team.clock.shift(400 * 86_400);
        assert_eq!(at_work.search(&Search::new("ferry")).unwrap().hits.len(), 1);
        team.0.save_uses().unwrap();
        team.consolidate_if_due(&()).unwrap();
    }
    assert!(matches!(team.schedule_consolidation(Horizon::Daily), Err(Error::NotForSharing(_))));
    assert!(matches!(team.note_work(&Work::default()), Err(Error::NotForSharing(_))));
    assert!(matches!(team.follow_chats(true), Err(Error::NotForSharing(_))));
    assert_eq!(team.try_sync(&log).unwrap().pushed, 0);
}

#[test]
fn an_import_brings_no_alias_day_of_use_device_or_chat() {
    let team = member(1);
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for export in ["every-field.jsonl", "format-2/export.jsonl", "format-3/export.jsonl"] {
        assert!(team.import(&fixtures.join(export), &()).unwrap().memories > 0);
    }
    for field in ["aliases", "last_used", "device", "exchange", "forgotten"] {
        assert!(!team.exported().contains(&format!("\"{field}\"")), "{field}");
    }
}

#[test]
fn a_reader_changes_nothing_and_follows_all_that_others_do() {
    let (log, writer, reader) = (TestLog::new(), member(1), member(2));
    let (old, gate) =
        (writer.add("The ferry leaves at six"), writer.add("The gate is zebrafish blue"));
    writer.link(&NewLink::new(old.as_str(), gate.as_str())).unwrap();
    reader.storage().write(|tx| tx.set_read_only(true)).unwrap();
    converge(&log, &[&writer, &reader]);

    let (key, before) = (gate.as_str(), reader.exported());
    let refusals = [
        reader.store(crate::NewMemory::new("Mine")).err(),
        reader.update(key, &Update::default().with_add_tags(["mine"])).err(),
        reader.rate(key, Verdict::Up, None).err(),
        reader.link(&NewLink::new(key, old.as_str())).err(),
        reader.delete(&[key]).err(),
        reader.erase(&[key], false).err(),
    ];
    assert!(refusals.iter().all(|it| matches!(it, Some(Error::ReadOnly))), "{refusals:?}");
    assert_eq!(reader.exported(), before);

    writer.edit(&old, |it| it.content = Some("The ferry leaves at nine".into()));
    writer.erase(&[key], false).unwrap();
    converge(&log, &[&writer, &reader]);
    assert!(!reader.files_hold("zebrafish"));
    reader.storage().rebuild(&()).unwrap();
    assert_eq!(reader.find("ferry"), ["The ferry leaves at nine"]);
}

#[test]
fn a_replica_is_refused_in_the_folder_of_the_other_kind() {
    let (own, team) = (Device::new(1), member(2));
    own.add("Private");
    assert!(Replica::open_shared(Options::new(own.folder())).is_err());
    for (book, mark) in [(&own, Some("shared")), (&team, None)] {
        let folder = tempfile::tempdir().unwrap();
        book.backup(Some(&folder.path().join("replica.db"))).unwrap();
        mark.into_iter().for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
        let refusal = Replica::open(Options::new(folder.path())).err().unwrap();
        assert!(refusal.to_string().contains("move that out"), "{refusal}");
    }
}

#[test]
fn books_are_ranked_as_their_memories_would_be_in_one() {
    let rows = include_str!("../../../tests/bench/everyday.tsv").lines().map(|it| it.split('\t'));
    let rows = Vec::from_iter(rows.filter_map(|mut it| it.next().zip(it.next())).skip(1).take(60));
    let [one, own] = [1, 2].map(Device::with_model);
    let [small, smaller] = [3, 4].map(|seed| Device::member(seed, "ida", Some(model())));
    for (number, (fact, _)) in rows.iter().enumerate().filter(|(_, it)| !it.0.is_empty()) {
        for book in [&one, [&smaller, &small, &small].get(number % 20).unwrap_or(&&own)] {
            book.clock.shift(3600);
            book.add(fact);
        }
    }
    let books = Books::new(own.clone(), [small.clone(), smaller.clone()]);
    for (_, question) in rows.iter().filter(|it| !it.1.is_empty()) {
        let search = Search::new(*question).with_limit(1);
        let [alone, together] =
            [one.search(&search), books.search(&search)].map(|it| it.unwrap().hits.remove(0));
        assert!(
            (alone.parts.sum() - together.parts.sum()).abs() < 0.4,
            "{question}: {alone:?} {together:?}"
        );
    }
}

#[test]
fn a_text_in_two_books_is_shown_once_and_no_other_private_book_is_seen() {
    let (own, other, team, gone) = (Device::new(1), Device::new(2), member(3), member(4));
    team.share(&own.memory(&own.add("The ferry leaves at six"))).unwrap();
    team.add_with("The ferry costs four crowns", |new| new.tags = ["pinned"].into());
    other.add("The ferry is late");
    std::fs::remove_file(gone.folder().join("replica.db")).unwrap();
    let books = Books::new(own.clone(), [other.clone(), team.clone(), gone.clone()]);

    let found = books.search(&Search::new("ferry leaves")).unwrap();
    let labels = Vec::from_iter(found.hits.iter().map(|it| it.memory.book.as_deref()));
    assert_eq!((labels, found.unread_books.len()), (vec![None, team.shared_name()], 1));
    let brief = books.brief(None).unwrap();
    assert_eq!((brief.pinned[0].book.as_deref(), brief.recent.len()), (team.shared_name(), 1));
}
