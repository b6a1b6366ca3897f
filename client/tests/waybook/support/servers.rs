//! Our server and Turso's, as real processes on loopback.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::port::Port;
use super::{Printed, Process, WAYBOOK, eventually, required_variable};

pub(crate) const TOKEN: &str = "a-token-for-the-tests-0123456789";

pub(crate) struct Server {
    /// The address to sync with.
    pub(crate) url: String,
    pub(crate) folder: TempDir,
    command: Command,
    process: Option<Process>,
    port: Port,
    _printed: Printed,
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
        let (port, _printed, folder) = (Port::claim(), Printed::new(), TempDir::new().unwrap());
        command.arg(port.address()).current_dir(&folder).stdin(Stdio::null());
        command.stdout(_printed.sink()).stderr(_printed.sink());
        let url = format!("{scheme}://{}", port.address());
        let mut server = Self { url, folder, command, process: None, port, _printed };
        server.start();
        server
    }

    pub(crate) fn start(&mut self) {
        let process = self.process.insert(Process(self.command.spawn().unwrap()));
        eventually("the server listens", || {
            assert_eq!(process.0.try_wait().unwrap(), None, "the server ended");
            TcpStream::connect(self.port.address()).is_ok()
        });
    }

    /// As `kill -9` does.
    pub(crate) fn kill(&mut self) {
        self.process = None;
    }
}
