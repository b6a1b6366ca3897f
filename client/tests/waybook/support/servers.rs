//! Our server and Turso's, as real processes on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Process, WAYBOOK, eventually, required_variable};

pub(crate) const TOKEN: &str = "a-token-for-the-tests-0123456789";

pub(crate) struct Server {
    /// The address to sync with.
    pub(crate) url: String,
    pub(crate) folder: TempDir,
    listens_on: String,
    command: Command,
    process: Option<Process>,
}

impl Server {
    /// Ours, with its log in its folder.
    pub(crate) fn ours() -> Self {
        Self::ours_with(&["--data", "."])
    }

    pub(crate) fn ours_with(arguments: &[&str]) -> Self {
        let mut command = Self::program();
        command.arg("serve").args(arguments).arg("--listen").env("WAYBOOK_SERVER_TOKEN", TOKEN);
        Self::launch("http", command)
    }

    pub(crate) fn turso() -> Self {
        let mut command = Command::new(required_variable("TURSODB"));
        command.args(["server.db", "--sync-server"]);
        Self::launch("libsql+http", command)
    }

    pub(crate) fn program() -> Command {
        Command::new(Path::new(WAYBOOK).with_file_name("waybook-server"))
    }

    /// The command's last flag takes the address.
    fn launch(scheme: &str, mut command: Command) -> Self {
        let listens_on =
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let folder = tempfile::tempdir().unwrap();
        command.arg(&listens_on).current_dir(&folder).stdin(Stdio::null());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut server = Self {
            url: format!("{scheme}://{listens_on}"),
            folder,
            listens_on,
            command,
            process: None,
        };
        server.start();
        server
    }

    pub(crate) fn start(&mut self) {
        self.process = Some(Process(self.command.spawn().unwrap()));
        eventually("the server listens", || TcpStream::connect(&self.listens_on).is_ok());
    }

    /// As `kill -9` does.
    pub(crate) fn kill(&mut self) {
        self.process = None;
    }
}
