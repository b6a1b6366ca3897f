//! A document is the same on every device, and follows its file.

use super::*;
use crate::sync::test_log::TestLog;
use crate::testing::converge;

const HERON: &str = "The heron launch is on the fourth of May, from the old slipway.";
const OSPREY: &str = "The osprey needs new sails before anyone takes her out again.";
const TERN: &str = "Tern is laid up for the winter behind the chandlery.";
const GULL: &str = "Gull was sold to the sailing school in June.";

impl Desk {
    fn another(seed: u64) -> Self {
        Self { device: Device::new(seed), ..Self::new() }
    }

    fn fill(&self, folder: &str, files: &[(&str, &str)]) -> IngestReport {
        let _ = std::fs::remove_dir_all(self.path(folder));
        std::fs::create_dir_all(self.path(folder)).unwrap();
        files.iter().for_each(|(name, text)| self.write(&format!("{folder}/{name}"), text));
        self.try_ingest(folder, |it| it.repository_of = Some(repository_of)).unwrap()
    }

    fn refresh(&self) -> IngestReport {
        self.device
            .refresh_ingested(&Ingest::new("").with_repository_of(repository_of), &())
            .unwrap()
    }

    /// A chunk as the first release made it.
    fn add_released(&self, text: &str, file: &str) {
        let mut chunk =
            Memory::new(Key::of_content(text), text.into(), self.device.calendar().now());
        chunk
            .metadata
            .extend([("source_file".into(), file.into()), ("chunk_index".into(), 0.into())]);
        chunk.tags.push("boats".into());
        chunk.mark_as_chunk();
        self.device.storage().write(|tx| tx.create_memory(&chunk)).unwrap();
    }

    #[track_caller]
    fn assert_holds(&self, mut texts: Vec<&str>) {
        texts.sort_unstable();
        assert_eq!(self.current(), texts);
    }
}

/// Here, `.git` is a file with the project's name.
fn repository_of(path: &Path) -> Option<Repository> {
    path.ancestors().find_map(|root| {
        Some(Repository::new(root, std::fs::read_to_string(root.join(".git")).ok()?))
    })
}

#[test]
fn in_a_checkout_the_path_is_enough_whatever_became_of_the_text() {
    let (log, here, there) = (TestLog::new(), Desk::new(), Desk::another(2));
    let remote = (".git", "example.com/harbor/api");
    here.fill("api", &[remote, ("docs/a.md", HERON), ("docs/b.md", OSPREY)]);
    converge(&log, &[&here.device, &there.device]);
    let report = there.fill("clone", &[remote, ("docs/a.md", TERN)]);
    assert_eq!((report.files_gone, report.chunks.removed), (1, 2));
    converge(&log, &[&here.device, &there.device]);
    here.assert_holds(vec![TERN]);
    assert_eq!(here.chunk(TERN).location().unwrap(), "docs/a.md");

    let before = here.digests();
    here.fill("api", &[remote, ("docs/a.md", TERN)]);
    assert_eq!(here.digests(), before);
    here.fill("web", &[(".git", "example.com/harbor/web"), ("docs/a.md", GULL)]);
    here.assert_holds(vec![TERN, GULL]);
}

#[test]
fn a_plain_folder_is_known_by_its_text_and_from_then_on_by_its_place() {
    let (log, here, there) = (TestLog::new(), Desk::new(), Desk::another(2));
    here.fill("vault", &[("a.md", HERON), ("b.md", OSPREY), ("c.md", TERN), ("d.md", GULL)]);
    converge(&log, &[&here.device, &there.device]);
    let edited = HERON.replace("fourth", "ninth");
    let report =
        there.fill("Notes", &[("a.md", edited.as_str()), ("b.md", OSPREY), ("moved/c.md", TERN)]);
    assert!(report.warnings[0].note.contains("the same as"), "{report:?}");
    there.assert_holds(vec![&edited, OSPREY, TERN]);
    assert_eq!(there.chunk(TERN).location().unwrap(), "vault/moved/c.md");

    assert_eq!(there.fill("Notes", &[("z.md", GULL)]).warnings, []);
    converge(&log, &[&here.device, &there.device]);
    here.assert_holds(vec![GULL]);
    here.fill("vault", &[("y.md", TERN)]);
    here.assert_holds(vec![TERN]);
}

#[test]
fn a_shared_name_or_licence_joins_no_folders_and_nor_does_a_copy_on_one_device() {
    let (log, here, there) = (TestLog::new(), Desk::new(), Desk::another(2));
    let files = [("LICENSE", GULL), ("a.md", HERON), ("b.md", OSPREY)];
    here.fill("notes", &files);
    converge(&log, &[&here.device, &there.device]);
    there.fill("notes", &[("LICENSE", GULL), ("a.md", TERN)]);
    there.assert_holds(vec![GULL, HERON, OSPREY, TERN]);
    assert_eq!(here.fill("copy/notes", &files[..2]).chunks.removed, 0);
}

#[test]
fn a_moved_folder_keeps_its_documents_and_shows_their_new_path() {
    let desk = Desk::new();
    desk.fill("old", &[("a.md", HERON), ("b.md", OSPREY), ("c.md", GULL)]);
    std::fs::remove_dir_all(desk.path("old")).unwrap();
    desk.fill("new", &[("a.md", HERON), ("b.md", OSPREY)]);
    desk.assert_holds(vec![HERON, OSPREY]);
    assert_eq!(desk.chunk(HERON).metadata["source_file"], name::written(&desk.path("new/a.md")));
    assert!(desk.refresh().missing.is_empty());
    desk.fill("old", &[("a.md", TERN)]);
    desk.assert_holds(vec![HERON, OSPREY, TERN]);
}

#[test]
fn what_the_first_release_ingested_is_adopted_here_and_from_elsewhere() {
    for is_from_here in [true, false] {
        let desk = Desk::new();
        let folder = if is_from_here {
            name::written(&desk.path("api")) + "/"
        } else {
            r"C:\work\api\".into()
        };
        for (text, file) in [(HERON, "a.md"), (OSPREY, "b.md"), (GULL, "c.md")] {
            desk.add_released(text, &format!("{folder}{file}"));
        }
        let edited = HERON.replace("fourth", "ninth");
        desk.fill(
            "api",
            &[(".git", "example.com/api"), ("a.md", edited.as_str()), ("b.md", OSPREY)],
        );
        desk.assert_holds(vec![&edited, OSPREY]);
        assert_eq!(desk.chunk(OSPREY).location().unwrap(), "b.md");
        desk.device.erase(&[Key::of_content(&edited).as_str()], false).unwrap();
        assert!(!desk.device.exported().contains("slipway"), "its earlier chunk goes with it");
    }
}

#[test]
fn a_refresh_reads_each_path_as_it_was_asked_for_and_the_first_releases_files_under_guard() {
    let desk = Desk::new();
    for (name, text) in
        [("docs/a.md", HERON), ("docs/b.txt", GULL), ("old.md", TERN), (".env", "KEY=1")]
    {
        desk.write(name, text);
    }
    let only_markdown =
        |it: &mut Ingest| (it.tags, it.extensions) = (["docs"].into(), vec!["md".into()]);
    desk.try_ingest("docs", only_markdown).unwrap();
    desk.add_released("Tern is afloat.", &name::written(&desk.path("old.md")));
    desk.add_released("Bait", &name::written(&desk.path(".env")));
    desk.write("docs/a.md", OSPREY);
    let report = desk.refresh();
    assert!(report.failed[0].note.contains("hidden"), "{report:?}");
    desk.assert_holds(vec![OSPREY, TERN, "Bait"]);
    assert_eq!([OSPREY, TERN].map(|text| desk.chunk(text).tags), [["docs"], ["boats"]]);
    desk.write("old.md", GULL);
    desk.refresh();
    desk.assert_holds(vec![OSPREY, GULL, "Bait"]);
}

#[test]
fn a_folder_that_is_missing_or_empty_keeps_its_chunks_until_it_is_forgotten() {
    let desk = Desk::new();
    desk.fill("drive", &[("a.md", HERON)]);
    assert_eq!(desk.fill("drive", &[]).missing.len(), 1);
    std::fs::remove_dir(desk.path("drive")).unwrap();
    assert_eq!(desk.refresh().missing.len(), 1);
    desk.assert_holds(vec![HERON]);
    assert!(desk.device.forget_ingested(&desk.path("other"), &()).is_err());
    desk.device.forget_ingested(&desk.path("drive"), &()).unwrap();
    desk.assert_holds(vec![]);
    assert_eq!(desk.refresh(), IngestReport::default());
}

#[test]
fn only_files_that_are_gone_lose_their_chunks_and_a_rename_revives_nothing() {
    let desk = Desk::new();
    for (name, text) in [("a.md", HERON), ("b.txt", OSPREY), ("deep/c.md", TERN), ("d.md", GULL)] {
        desk.write(name, text);
    }
    desk.ingest("");
    desk.device.delete(&[Key::of_content(HERON).as_str()]).unwrap();
    std::fs::rename(desk.path("a.md"), desk.path("z.md")).unwrap();
    assert_eq!(desk.ingest("").chunks.left_deleted, 1);
    std::fs::remove_file(desk.path("b.txt")).unwrap();
    std::fs::remove_dir_all(desk.path("deep")).unwrap();
    let narrowly = |it: &mut Ingest| {
        (it.recursive, it.extensions, it.max_files) = (false, vec!["md".into()], Some(1))
    };
    assert_eq!(desk.try_ingest("", narrowly).unwrap().files_gone, 0);
    assert_eq!(desk.ingest("").files_gone, 2);
    desk.assert_holds(vec![GULL]);
}

#[test]
fn of_two_worktrees_the_one_ingested_last_is_followed() {
    let (desk, remote) = (Desk::new(), (".git", "example.com/api"));
    desk.fill("main", &[remote, ("docs/a.md", HERON), ("docs/b.md", GULL), ("c.md", TERN)]);
    desk.write("branch/.git", remote.1);
    desk.fill("branch/docs", &[("a.md", OSPREY)]);
    let before = desk.digests();
    desk.refresh();
    assert_eq!(desk.digests(), before);
    desk.assert_holds(vec![OSPREY, TERN]);
    std::fs::remove_dir_all(desk.path("branch")).unwrap();
    assert!(desk.refresh().missing.is_empty());
    desk.assert_holds(vec![HERON, GULL, TERN]);
}

#[test]
fn front_matter_is_followed_and_the_users_own_edits_stay() {
    let (desk, key) = (Desk::new(), Key::of_content(HERON));
    let save = |properties: &str| {
        desk.fill("notes", &[("a.md", &format!("---\n{properties}\n---\n{HERON}"))]);
        desk.chunk(HERON)
    };
    let chunk = save("title: Launch\ntags: [boats, draft]\ndate: 2024-05-01");
    assert_eq!(
        (chunk.title(), &chunk.tags[..]),
        (Some("Launch"), &["boats".into(), "draft".into()][..])
    );
    assert_eq!(chunk.created_at, crate::testing::time("2024-05-01T12:00:00Z"));
    desk.device
        .edit(&key, |it| (it.add_tags, it.remove_tags) = (["mine"].into(), ["boats"].into()));
    let chunk = save("title: The launch\ntags: [boats, final]");
    assert_eq!(
        (chunk.title(), &chunk.tags[..]),
        (Some("The launch"), &["final".into(), "mine".into()][..])
    );
    let chunk = save("tags: draft");
    assert_eq!((chunk.title(), &chunk.tags[..]), (None, &["draft".into(), "mine".into()][..]));
    assert_eq!(desk.device.check_integrity(&()).unwrap().index_fault, None);
}

#[test]
fn a_chunk_is_found_by_its_file_its_headings_and_its_date() {
    let desk = Desk { device: Device::with_model(1), ..Desk::new() };
    let files = [
        ("Heron.md", "Launch is on 4 May."),
        ("Osprey.md", "Launch is on 9 June."),
        (
            "guide.md",
            "# Winter\nIce.\n## Ferry\nIt leaves at nine.\n# Summer\nSun.\n## Ferry\nIt leaves at six.",
        ),
        ("one.md", "---\ndate: 2024-02-10\n---\nWe painted the hull."),
        ("two.md", "---\ndate: 2024-08-10\n---\nWe painted the mast."),
    ];
    desk.fill("notes", &files);
    for (query, found) in [
        ("Osprey launch date", "June"),
        ("Heron launch date", "May"),
        ("when does the ferry go in winter?", "nine"),
        ("when does the ferry go in summer?", "six"),
        ("what did we paint in February 2024?", "hull"),
        ("what did we paint in August 2024?", "mast"),
    ] {
        let hits = desk.device.find(query);
        assert!(hits[0].contains(found), "{query}: {hits:?}");
    }
}

#[test]
fn folders_that_are_alike_and_side_by_side_stay_apart() {
    let edited = HERON.replace("fourth", "ninth");
    for (is_checkout, is_released) in [(true, false), (true, true), (false, false), (false, true)] {
        let desk = Desk::new();
        desk.write(if is_checkout { "all/.git" } else { "all/.keep" }, "example.com/api");
        for (file, text) in [("a.md", HERON), ("b.md", OSPREY), ("c.md", GULL)] {
            let file = format!("all/2024/docs/{file}");
            desk.write(&file, text);
            if is_released {
                desk.add_released(text, &name::written(&desk.path(&file)));
            }
        }
        if !is_released {
            desk.try_ingest("all", |it| it.repository_of = Some(repository_of)).unwrap();
        }
        desk.fill("all/2025/docs", &[("a.md", edited.as_str()), ("b.md", OSPREY)]);
        desk.refresh();
        desk.assert_holds(vec![HERON, &edited, OSPREY, GULL]);
    }
}

#[test]
fn another_devices_released_files_at_the_same_place_are_left_alone() {
    let desk = Desk::new();
    desk.add_released(HERON, &name::written(&desk.path("notes/work.md")));
    desk.fill("notes", &[("home.md", GULL)]);
    desk.refresh();
    desk.assert_holds(vec![HERON, GULL]);
}

#[test]
fn documents_follow_a_new_remote_and_a_clone_within_a_folder_is_followed_too() {
    let desk = Desk::new();
    desk.fill(
        "code",
        &[("api/.git", "example.com/old"), ("api/a.md", HERON), ("api/b.md", OSPREY)],
    );
    desk.write("code/api/.git", "example.com/new");
    desk.write("code/api/a.md", HERON.replace("fourth", "ninth"));
    assert_eq!(desk.refresh().chunks.removed, 1);
    assert_eq!(desk.chunk(OSPREY).metadata["document_root"], "example.com/new");
    assert_eq!(desk.refresh().warnings, []);
    desk.device.forget_ingested(&desk.path("code"), &()).unwrap();
    desk.assert_holds(vec![]);
}

#[test]
fn a_file_that_only_one_device_has_stays_once_that_has_shown_it_again() {
    let (log, here, there) = (TestLog::new(), Desk::new(), Desk::another(2));
    let files = [(".git", "example.com/api"), ("a.md", HERON), ("draft.md", GULL)];
    for removed in [1, 0] {
        here.fill("api", &files);
        converge(&log, &[&here.device, &there.device]);
        assert_eq!(there.fill("api", &files[..2]).chunks.removed, removed);
        converge(&log, &[&here.device, &there.device]);
    }
    here.fill("api", &files[..2]);
    here.assert_holds(vec![HERON]);
}

#[test]
fn a_chunk_that_one_device_dropped_as_another_renumbered_it_comes_back() {
    let (log, here, there) = (TestLog::new(), Desk::new(), Desk::another(2));
    let save =
        |desk: &Desk, text: &str| desk.fill("api", &[(".git", "example.com/api"), ("a.md", text)]);
    save(&here, "# A\na\n# B\nb");
    converge(&log, &[&here.device, &there.device]);
    save(&here, "# A\na");
    there.device.clock.shift(60);
    save(&there, "# N\nn\n# A\na\n# B\nb");
    converge(&log, &[&here.device, &there.device]);
    assert_eq!(save(&there, "# N\nn\n# A\na\n# B\nb").chunks.left_deleted, 0);
    assert!(there.chunk("# B\nb").is_current());
}

#[test]
fn an_erasure_takes_the_text_from_before_a_rename_and_no_other_files() {
    let (desk, edited) = (Desk::new(), HERON.replace("fourth", "ninth"));
    desk.fill("notes", &[("a.md", HERON), ("c.md", GULL)]);
    desk.fill("notes", &[("b.md", &edited)]);
    desk.device.erase(&[Key::of_content(&edited).as_str()], false).unwrap();
    assert!(!desk.device.exported().contains("slipway") && desk.device.exported().contains(GULL));
}
