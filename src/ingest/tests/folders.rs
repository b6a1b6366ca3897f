//! Which files are read, and what is said about the others.

use super::*;

fn names(notes: &[FileNote]) -> Vec<&str> {
    notes.iter().map(|note| note.file.rsplit(['/', '\\']).next().unwrap()).collect()
}

fn private_key() -> String {
    format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", "Ab1+".repeat(16))
}

impl Desk {
    /// Each file holds its own name.
    fn with_files(names: &[&str]) -> Self {
        let desk = Self::new();
        names.iter().for_each(|name| desk.write(name, name));
        desk
    }

    fn guarded(&self, name: &str) -> Result<IngestReport> {
        self.try_ingest(name, |it| it.guard = Some(Guard::default()))
    }

    #[track_caller]
    fn assert_refuses(&self, name: &str) {
        let error = self.guarded(name).unwrap_err().to_string();
        assert!(error.contains("refused"), "{error}");
    }
}

#[test]
fn bad_files_are_named_and_stop_nothing() {
    let (desk, pdf) = (Desk::new(), fixture("guide.pdf"));
    desk.write("binary.txt", Vec::from_iter(0..=255));
    desk.write("cut.pdf", &pdf[..pdf.len() / 2]);
    desk.write("encrypted.pdf", fixture("encrypted.pdf"));
    desk.write("scanned.pdf", fixture("scanned.pdf"));
    desk.write("whole.pdf", &pdf);
    let huge = std::fs::File::create(desk.path("huge.txt")).unwrap();
    huge.set_len(crate::limits::INGEST_BYTES as u64 + 1).unwrap();

    let report = desk.ingest("");
    assert_eq!((report.files, report.chunks.stored, report.failed.len()), (1, 2, 5));
    let causes = ["binary file", "cut off", "is encrypted", "100 MiB", "no text was found"];
    for (failure, cause) in report.failed.iter().zip(causes) {
        assert!(failure.note.contains(cause), "{failure}");
    }
    let alone = desk.try_ingest("scanned.pdf", |_| {}).unwrap_err().to_string();
    assert!(alone.contains("scanned.pdf: no text was found"), "{alone}");
}

#[test]
fn ignored_and_hidden_files_are_left_out_with_or_without_git() {
    for marker in ["docs/no-git", "docs/.git/HEAD"] {
        let desk = Desk::with_files(&[
            "docs/a.md",
            "docs/b.txt",
            "docs/build/c.md",
            "docs/sub/d.md",
            "docs/sub/e.md",
            "docs/.notes.md",
            "docs/.cache/f.md",
            marker,
        ]);
        desk.write(".gitignore", "*");
        desk.write("docs/.gitignore", "\u{feff}*.txt\r\nbuild/\r\n!.notes.md\r\n[z-a]");
        desk.write("docs/sub/.gitignore", "e.md");
        assert_eq!(desk.ingest("docs").failed, []);
        assert_eq!(desk.current(), ["docs/a.md", "docs/sub/d.md"]);
    }
}

#[test]
fn a_checkouts_rules_reach_into_its_folders() {
    let desk = Desk::with_files(&[".git/HEAD", "docs/a.md", "docs/draft.md"]);
    desk.write(".gitignore", "draft.*");
    desk.ingest("docs");
    assert_eq!(desk.current(), ["docs/a.md"]);
}

#[test]
fn options_choose_files_and_the_report_counts_the_rest() {
    let desk = Desk::with_files(&["a.LOG", "b.log", "c.md", "sub/d.log"]);
    let report = desk.try_ingest("", |it| {
        (it.extensions, it.recursive, it.max_files) = (vec![".log".into()], false, Some(1));
    });
    assert_eq!(report.map(|it| (it.other_files, it.files_over_limit)).unwrap(), (1, 1));
    assert_eq!(desk.current(), ["a.LOG"]);
}

#[test]
fn a_walk_skips_key_files_and_warns_of_other_credentials() {
    let desk = Desk::with_files(&["id_rsa", "secrets.yaml", "secrets.md"]);
    desk.write("robot.json", serde_json::json!({"key": private_key()}).to_string());
    desk.write("wifi.txt", "The wifi password is hunter2");
    let report = desk.ingest("");
    assert_eq!(names(&report.skipped), ["id_rsa", "secrets.yaml", "robot.json"]);
    assert_eq!(names(&report.warnings), ["wifi.txt"]);
    assert_eq!(report.files, 2);
}

#[test]
fn the_guard_refuses_secrets_that_the_user_may_name() {
    let secrets =
        [".ssh/config", ".aws/credentials", ".env", "app/.git/config", "id_rsa", "TLS.PEM"];
    let desk = Desk::with_files(&secrets);
    desk.write("innocent.txt", private_key());
    for name in secrets.into_iter().chain([".ssh", "app/../.env", ".missing", ".tmpdata/a.md"]) {
        desk.assert_refuses(name);
    }
    desk.assert_refuses(desk.device.folder().to_str().unwrap());
    assert!(desk.guarded("innocent.txt").unwrap_err().to_string().contains("keys"));
    assert_eq!(desk.current(), [""; 0]);
    assert_eq!(desk.ingest(".ssh/config").chunks.stored, 1);
}

#[test]
fn the_guard_admits_a_checkout_under_a_hidden_folder_and_nothing_beside_it() {
    let desk = Desk::with_files(&[".work/app/a.md", ".work/app/.env", ".work/token.txt"]);
    let guard = Guard { checkout: Some(desk.path(".work/app")), ..Guard::default() };
    let ingest = |name| desk.try_ingest(name, |it| it.guard = Some(guard.clone()));
    for name in [".work/app/.env", ".work/token.txt", ".work/app/../token.txt", ".work"] {
        assert!(ingest(name).is_err(), "{name}");
    }
    assert_eq!(ingest(".work/app").unwrap().files, 1);
}

#[cfg(unix)]
#[test]
fn links_lead_neither_out_of_the_folder_nor_past_the_guard() {
    let desk = Desk::with_files(&["docs/a.md", "outside/b.md", ".ssh/config", "id_rsa"]);
    for (link, target) in [
        ("docs/again.md", "docs/a.md"),
        ("docs/around", "docs"),
        ("docs/config.txt", ".ssh/config"),
        ("docs/key.txt", "id_rsa"),
        ("docs/out", "outside"),
        (".aws", "outside"),
    ] {
        std::os::unix::fs::symlink(desk.path(target), desk.path(link)).unwrap();
    }
    for name in ["docs/config.txt", "docs/key.txt", ".aws/b.md"] {
        desk.assert_refuses(name);
    }
    assert_eq!(names(&desk.guarded("docs").unwrap().skipped), ["config.txt", "key.txt", "out"]);
    assert_eq!(desk.current(), ["docs/a.md"]);
}

#[cfg(unix)]
#[test]
fn pipes_are_never_opened() {
    let desk = Desk::with_files(&["a.md", "sub/b.md"]);
    let pipes = ["pipe.txt", "sub/.gitignore"].map(|name| desk.path(name));
    assert!(std::process::Command::new("mkfifo").args(pipes).status().unwrap().success());
    assert_eq!(names(&desk.ingest("").failed), [".gitignore", "pipe.txt"]);
    assert!(desk.try_ingest("sub", |_| {}).unwrap_err().to_string().contains("not a regular file"));
}
