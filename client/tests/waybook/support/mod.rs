//! Homes to run the program in, an MCP client, and servers to sync through.

mod bolt;
mod mcp;
#[path = "../../../../server/tests/server/port.rs"]
mod port;
mod servers;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

pub(crate) use bolt::{BOLT_PASSWORD, BoltServer};
pub(crate) use mcp::{Mcp, hashes};
use serde_json::Value;
pub(crate) use servers::{Server, TOKEN};
use tempfile::{NamedTempFile, TempDir};

pub(crate) const WAYBOOK: &str = env!("CARGO_BIN_EXE_waybook");

/// A variable that `tests/run` sets.
pub(crate) fn required_variable(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; use tests/run")).into()
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name)
}

/// One device: a folder with a Waybook home in it, and the variables that it runs with.
pub(crate) struct Home {
    pub(crate) folder: TempDir,
    variables: Vec<(String, std::ffi::OsString)>,
}

impl Home {
    /// With the real model.
    pub(crate) fn new() -> Self {
        static PULLED: Once = Once::new();
        let home = Self::bare().with("WAYBOOK_CACHE", required_variable("WAYBOOK_CACHE"));
        PULLED.call_once(|| drop(home.run(&["model", "pull"])));
        home
    }

    /// With a model that cannot be had, which is also quicker where meaning does not matter.
    pub(crate) fn without_model() -> Self {
        let home = Self::bare();
        let empty = home.file("no-model");
        std::fs::create_dir(&empty).unwrap();
        home.with("WAYBOOK_MODEL", empty)
    }

    fn bare() -> Self {
        let home =
            Self { folder: TempDir::with_prefix("waybook-").unwrap(), variables: Vec::new() };
        let (path, cache) = (home.path(), home.file("cache"));
        home.with("WAYBOOK_HOME", path).with("WAYBOOK_CACHE", cache).with("TZ", "UTC")
    }

    pub(crate) fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// With a user's folder of its own, in which there are no clients yet.
    pub(crate) fn with_user(self) -> Self {
        let user = self.user_file("");
        std::fs::create_dir(&user).unwrap();
        let elsewhere = [
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "GEMINI_CLI_HOME",
            "LOCALAPPDATA",
            "XDG_CONFIG_HOME",
        ];
        elsewhere.iter().fold(self.with("HOME", user), |home, name| home.with(name, ""))
    }

    pub(crate) fn user_file(&self, name: &str) -> PathBuf {
        self.file("Zoë van Dijk").join(name)
    }

    pub(crate) fn write_user_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.user_file(name).parent().unwrap()).unwrap();
        std::fs::write(self.user_file(name), contents).unwrap();
    }

    /// `WAYBOOK_HOME`.
    pub(crate) fn path(&self) -> PathBuf {
        self.file("home")
    }

    /// A path in the folder in which commands run.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        self.program(WAYBOOK, arguments)
    }

    /// Any program, with this home's variables.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("WAYBOOK_"))
        {
            command.env_remove(name);
        }
        command.args(arguments).envs(self.variables.clone()).current_dir(&self.folder);
        command.stdin(Stdio::null());
        command
    }

    pub(crate) fn output(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub(crate) fn output_with_input(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A refusal may come before all is read.
        let _ = child.stdin.take().unwrap().write_all(input);
        child.wait_with_output().unwrap()
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", text(&output.stderr));
        text(&output.stdout)
    }

    /// Runs a command that must exit with `code`, and returns its stderr.
    #[track_caller]
    pub(crate) fn fail(&self, code: i32, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {}", text(&output.stderr));
        text(&output.stderr)
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// Stores a text, and returns its key.
    #[track_caller]
    pub(crate) fn add(&self, content: &str) -> String {
        self.run(&["add", content]).trim().into()
    }

    /// The lines of the export, after its header.
    pub(crate) fn exported(&self) -> Vec<Value> {
        self.run(&["export"])
            .lines()
            .skip(1)
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The texts of the memories in a state, sorted.
    pub(crate) fn contents(&self, state: &str) -> Vec<String> {
        let in_state = self.exported().into_iter().filter(|line| line["state"] == state);
        let mut contents: Vec<String> =
            in_state.map(|line| line["content"].as_str().unwrap().into()).collect();
        contents.sort();
        contents
    }

    /// Imports memories in mcp-memory-service's shape.
    pub(crate) fn import(&self, memories: impl IntoIterator<Item = Value>) {
        std::fs::write(self.file("import.json"), Value::from_iter(memories).to_string()).unwrap();
        self.run(&["import", "import.json"]);
    }

    pub(crate) fn mcp(&self) -> Mcp {
        Mcp::start(self, &["mcp"])
    }
}

/// A process that is killed, as by `kill -9`, when it is dropped.
pub(crate) struct Process(pub(crate) Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// What a server prints, which is shown if the test fails.
struct Printed(NamedTempFile);

impl Printed {
    fn new() -> Self {
        Self(tempfile::Builder::new().append(true).tempfile().unwrap())
    }

    fn sink(&self) -> std::fs::File {
        self.0.as_file().try_clone().unwrap()
    }
}

impl Drop for Printed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("A server printed:\n{}", text(&std::fs::read(&self.0).unwrap_or_default()));
        }
    }
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Waits for a condition. The limit is generous: it is there to end a test that would hang.
#[track_caller]
pub(crate) fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// Whether any file below `folder` holds `needle`.
pub(crate) fn files_hold(folder: &Path, needle: impl AsRef<[u8]> + Copy) -> bool {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        let holds =
            |bytes: Vec<u8>| bytes.windows(needle.as_ref().len()).any(|it| it == needle.as_ref());
        if path.is_dir() { files_hold(&path, needle) } else { std::fs::read(path).is_ok_and(holds) }
    })
}

/// Compares with a file that is part of the project. `UPDATE_SNAPSHOTS=1` rewrites it instead.
#[track_caller]
pub(crate) fn assert_snapshot(name: &str, actual: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(fixture(name), actual).unwrap();
    }
    let expected = std::fs::read_to_string(fixture(name)).unwrap();
    assert!(expected == actual, "{name} differs; if that is meant, run with UPDATE_SNAPSHOTS=1");
}
