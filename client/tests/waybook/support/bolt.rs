//! A real Bolt server, ArcadeDB's, which stands in for Neo4j and Memgraph.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::port::Port;
use super::{Printed, Process, required_variable};

pub(crate) const BOLT_PASSWORD: &str = "a-password-for-the-tests";

pub(crate) struct BoltServer {
    pub(crate) uri: String,
    answers: BufReader<ChildStdout>,
    process: Process,
    /// For Bolt, and for HTTP.
    ports: [Port; 2],
    printed: Printed,
    _folder: TempDir,
}

impl BoltServer {
    pub(crate) fn start() -> Self {
        let (ports, printed) = ([Port::claim(), Port::claim()], Printed::new());
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(required_variable("TEST_PYTHON"))
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/bolt/server.py"))
            .arg(folder.path().join("data"))
            .args(ports.each_ref().map(|port| port.number.to_string()))
            .arg(BOLT_PASSWORD)
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(printed.sink())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let uri = format!("bolt://{}", ports[0].address());
        let process = Process(child);
        let mut server = Self { uri, answers, process, ports, printed, _folder: folder };
        assert_eq!(server.answer(), "ready");
        server
    }

    /// Runs Cypher on the database `neo4j`, through Neo4j's own driver.
    #[track_caller]
    pub(crate) fn query(&mut self, query: &str, parameters: Value) -> Value {
        let request = json!(["neo4j", query, parameters]);
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.answer()
    }

    /// A double for Memgraph, whose schema statements this server lacks: a relay that blanks them
    /// out. Returns its address, and the statements that it saw.
    pub(crate) fn as_memgraph(&self) -> (String, Receiver<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let uri = format!("bolt://{}", listener.local_addr().unwrap());
        let (port, (seen, statements)) = (self.ports[0].number, channel());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { return };
                let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
                let seen = seen.clone();
                std::thread::spawn(move || relay_without_schema(client, server, &seen));
            }
        });
        (uri, statements)
    }

    #[track_caller]
    fn answer(&mut self) -> Value {
        let keep = |line: &String| writeln!(self.printed.sink(), "{line}").unwrap();
        let mut lines = (&mut self.answers).lines().map(Result::unwrap).inspect(keep);
        let answer = lines.find_map(|line| line.strip_prefix("ANSWER ").map(str::to_owned));
        serde_json::from_str(&answer.expect("the Bolt server ended")).unwrap()
    }
}

fn relay_without_schema(mut client: TcpStream, mut server: TcpStream, seen: &Sender<String>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let bytes = &mut buffer[..length];
        // The driver sends such a statement by itself, and its length is in the byte before it.
        for start in [&b"CREATE CONSTRAINT ON "[..], b"CREATE INDEX ON "] {
            if let Some(at) = bytes.windows(start.len()).position(|it| it == start) {
                let length = usize::from(bytes[at - 1]);
                let statement = &mut bytes[at..at + length];
                seen.send(super::text(statement)).unwrap();
                statement.copy_from_slice(format!("{:length$}", "RETURN 1").as_bytes());
            }
        }
        server.write_all(bytes).unwrap();
    }
    let _ = server.shutdown(Shutdown::Both);
}
