//! A bare MCP client, which can send what a well-behaved one would not. The official SDK drives
//! the tests in `tests/e2e`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdout, ExitStatus, Stdio};

use serde_json::{Value, json};

use super::{Home, Process};

pub(crate) struct Mcp {
    pub(crate) process: Process,
    /// The notifications that have come so far.
    pub(crate) notifications: Vec<Value>,
    pub(crate) handshake: Value,
    replies: BufReader<ChildStdout>,
    log: PathBuf,
    last_id: u64,
}

impl Mcp {
    pub(crate) fn start(home: &Home, arguments: &[&str]) -> Self {
        let log = home.file("mcp.log");
        let stderr = File::options().create(true).append(true).open(&log).unwrap();
        let mut command = home.command(arguments);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let (replies, process) = (BufReader::new(child.stdout.take().unwrap()), Process(child));
        let mut mcp = Self {
            process,
            notifications: vec![],
            handshake: Value::Null,
            replies,
            log,
            last_id: 0,
        };
        let client = json!({"name": "tests", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.handshake = mcp.request("initialize", hello);
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        mcp
    }

    pub(crate) fn send(&mut self, line: &str) {
        self.process.0.stdin.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Sends a request without waiting, and returns its id.
    pub(crate) fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string(),
        );
        self.last_id
    }

    /// The next message. Every line of stdout must be one.
    pub(crate) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let message: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}; {}", self.stderr()));
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// Returns a request's result.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        loop {
            match self.receive() {
                mut reply if reply["id"] == id => return reply["result"].take(),
                other => self.notifications.push(other),
            }
        }
    }

    pub(crate) fn result(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))
    }

    /// Calls a tool that must succeed, and returns its text.
    #[track_caller]
    pub(crate) fn call(&mut self, name: &str, arguments: Value) -> String {
        self.text(name, arguments, false)
    }

    /// Calls a tool that must fail, and returns its text.
    #[track_caller]
    pub(crate) fn refused(&mut self, name: &str, arguments: Value) -> String {
        self.text(name, arguments, true)
    }

    /// Calls a tool, and returns the JSON that its text ends with.
    #[track_caller]
    pub(crate) fn json(&mut self, name: &str, arguments: Value) -> Value {
        let text = self.call(name, arguments);
        serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap()
    }

    /// Stores a memory, and returns its key.
    #[track_caller]
    pub(crate) fn store(&mut self, arguments: Value) -> String {
        let reply = self.call("memory_store", arguments);
        reply
            .strip_prefix("Memory stored successfully (hash: ")
            .unwrap()
            .split(')')
            .next()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub(crate) fn add(&mut self, content: &str) -> String {
        self.store(json!({"content": content}))
    }

    /// The keys that a search finds, in order.
    #[track_caller]
    pub(crate) fn search(&mut self, arguments: Value) -> Vec<String> {
        hashes(&self.call("memory_search", arguments))
    }

    #[track_caller]
    pub(crate) fn memory(&mut self, key: &str) -> Value {
        self.json("memory_list", json!({"content_hash": key}))["memories"][0].take()
    }

    /// What the servers of this home have logged.
    pub(crate) fn stderr(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// Closes stdin, as a client does, and waits for the server to end.
    pub(crate) fn close(mut self) -> ExitStatus {
        self.process.0.wait().unwrap()
    }

    #[track_caller]
    fn text(&mut self, name: &str, arguments: Value, is_error: bool) -> String {
        let result = self.result(name, arguments.clone());
        assert_eq!(result["isError"], is_error, "{name} {:.300}: {result}", arguments.to_string());
        result["content"][0]["text"].as_str().unwrap().into()
    }
}

/// The keys in a search's reply.
pub(crate) fn hashes(reply: &str) -> Vec<String> {
    reply.lines().filter_map(|line| line.strip_prefix("   Hash: ")).map(str::to_owned).collect()
}
