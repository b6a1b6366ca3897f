//! Real processes on loopback, each ended when its handle is dropped.

use std::ffi::OsStr;
use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir, tempdir};
use waybook_protocol::{
    Address, Appended, Entry, EntryId, Log, Mark, NewEntry, RecordId, connect, http_client,
};

use crate::port::Port;

pub(crate) const TOKEN: &str = "a-token-for-the-default-space";
pub(crate) const METRICS_TOKEN: &str = "a-token-for-the-metrics-page";
/// Long enough for a loaded machine. Nothing waits this long unless a test fails.
pub(crate) const LONG: Duration = Duration::from_secs(60);

pub(crate) fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_waybook-server"));
    command.env_clear().stdin(Stdio::null());
    command
}

/// Runs a command on a data folder to its end.
pub(crate) fn run(args: &[&str], data: &Path) -> Output {
    binary().args(args).arg("--data").arg(data).output().unwrap()
}

/// The stdout of a command that must succeed.
#[track_caller]
pub(crate) fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The stderr of a command that must fail with `code`.
#[track_caller]
pub(crate) fn failure(output: Output, code: i32) -> String {
    assert!(output.status.code() == Some(code) && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
pub(crate) fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < LONG, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn open(url: &str, token: &str) -> Box<dyn Log> {
    connect(&Address::parse(url, false).unwrap(), token, LONG).unwrap()
}

pub(crate) fn entry(record: u32, body: impl Into<Vec<u8>>) -> NewEntry {
    let record = RecordId(u128::from(record).to_le_bytes());
    NewEntry { id: EntryId(rand::random()), record, body: body.into() }
}

/// Appends, and returns the new head.
#[track_caller]
pub(crate) fn push(log: &dyn Log, head: Option<Mark>, entries: &[NewEntry]) -> Option<Mark> {
    match log.append(head, entries).unwrap() {
        Appended::Accepted(mark) => Some(mark),
        Appended::Behind => panic!("the log has another head"),
    }
}

pub(crate) fn read_all(log: &dyn Log) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    loop {
        let page = log.read(entries.last().map_or(0, |entry| entry.position), None).unwrap();
        if page.entries.is_empty() {
            return entries;
        }
        entries.extend(page.entries);
    }
}

pub(crate) fn folder_holds(folder: &Path, text: &str) -> bool {
    let holds = |bytes: Vec<u8>| bytes.windows(text.len()).any(|piece| piece == text.as_bytes());
    fs::read_dir(folder).unwrap().any(|file| holds(fs::read(file.unwrap().path()).unwrap()))
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A running `waybook-server`. Dropping it is `kill -9`.
pub(crate) struct Server {
    process: Process,
    stderr: NamedTempFile,
    /// As `HOST:PORT`.
    pub(crate) address: String,
}

impl Server {
    pub(crate) fn on_folder(data: &Path, flags: &[&str]) -> Self {
        Self::start(Self::command("--data", data, "127.0.0.1:0").args(flags))
    }

    pub(crate) fn on_turso(turso: &Turso) -> Self {
        Self::start(&mut Self::command("--database", turso.url(), "127.0.0.1:0"))
    }

    pub(crate) fn command(storage: &str, place: impl AsRef<OsStr>, listen: &str) -> Command {
        let mut command = binary();
        command.args(["serve", "--listen", listen, storage]).arg(place);
        command.env("WAYBOOK_SERVER_TOKEN", TOKEN).env("WAYBOOK_METRICS_TOKEN", METRICS_TOKEN);
        command
    }

    pub(crate) fn start(command: &mut Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        let mut process = Process(command.stderr(stderr.reopen().unwrap()).spawn().unwrap());
        let address = eventually(|| {
            let ended = process.0.try_wait().unwrap();
            let text = fs::read_to_string(&stderr).unwrap();
            assert_eq!(ended, None, "{text}");
            let (_, rest) = text.split_once("listening on http://")?;
            Some(rest.split_once(['\n', '"'])?.0.to_owned())
        });
        Self { process, stderr, address }
    }

    pub(crate) fn log(&self, token: &str) -> Box<dyn Log> {
        open(&format!("http://{}", self.address), token)
    }

    pub(crate) fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Sends a POST if there is a body and a GET if not, and returns the status and text.
    pub(crate) fn request(&self, path: &str, token: &str, body: Option<Vec<u8>>) -> (u16, String) {
        let client = http_client().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("http://{}{path}", self.address);
        let request = body.map_or(client.get(&url), |body| client.post(&url).body(body));
        let response = request.bearer_auth(token).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    pub(crate) fn metric(&self, name: &str) -> u64 {
        let (_, text) = self.request("/metrics", METRICS_TOKEN, None);
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.map_or(0, |value| value.parse().unwrap())
    }

    #[track_caller]
    pub(crate) fn await_metric(&self, name: &str, value: u64) {
        eventually(|| (self.metric(name) == value).then_some(()));
    }

    pub(crate) fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.process.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        eventually(|| self.process.0.try_wait().unwrap())
    }
}

/// Turso's own server, on an empty database.
pub(crate) struct Turso {
    _process: Process,
    _folder: TempDir,
    _port: Port,
    address: String,
}

impl Turso {
    pub(crate) fn start() -> Self {
        let program = std::env::var_os("TURSODB")
            .expect("TURSODB must name Turso's `tursodb` program; tests/run installs and sets it");
        let (port, folder) = (Port::claim(), tempdir().unwrap());
        let (address, output) = (port.address(), folder.path().join("output"));
        let file = fs::File::create(&output).unwrap();
        let mut command = Command::new(program);
        command.arg(folder.path().join("turso.db")).args(["--sync-server", &address]);
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        let mut process = Process(command.spawn().expect("TURSODB cannot be run"));
        eventually(|| {
            let ended = process.0.try_wait().unwrap();
            assert_eq!(ended, None, "{}", fs::read_to_string(&output).unwrap());
            TcpStream::connect(&address).ok()
        });
        Self { _process: process, _folder: folder, _port: port, address }
    }

    pub(crate) fn url(&self) -> String {
        format!("libsql+http://{}", self.address)
    }

    /// Runs SQL behind Waybook's back.
    pub(crate) fn execute(&self, sql: &str) {
        let client = http_client().no_proxy().tls_certs_only([]).build().unwrap();
        let pipeline = json!({ "requests": [{ "type": "execute", "stmt": { "sql": sql } }] });
        let request = client.post(format!("http://{}/v2/pipeline", self.address)).json(&pipeline);
        let answer: Value = request.send().unwrap().json().unwrap();
        assert_eq!(answer["results"][0]["type"], "ok", "{answer}");
    }
}
