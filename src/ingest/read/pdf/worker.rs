//! Runs the PDF parser in a child process, which can be killed and can die alone.
//!
//! The parent writes the file's length and bytes, and keeps the pipe open for as long as it cares.
//! The child answers with one JSON message a line.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::{Message, parse_in_background};
use crate::ingest::problem::Problem;

/// A command that calls [`PdfWorker::serve`], usually a hidden subcommand of the running program.
///
/// Without one, PDFs are read on a thread. That contains a panic, but a PDF that is made to exhaust
/// memory or to loop then does so in the caller's process.
#[derive(Clone, Debug)]
pub struct PdfWorker {
    program: PathBuf,
    arguments: Vec<OsString>,
}

/// Kills the child when it is dropped.
pub(super) struct Running(Child);

impl PdfWorker {
    /// Names the command. It is started once for each PDF.
    pub fn new(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self { program: program.into(), arguments: arguments.into_iter().map(Into::into).collect() }
    }

    /// Does the child's work, given its standard input and output.
    ///
    /// It limits the memory of the whole process, which must exit when this returns.
    pub fn serve(mut input: impl Read, mut output: impl Write + Send + 'static) -> io::Result<()> {
        #[cfg(unix)]
        limit_resources();
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        input.read_exact(&mut length)?;
        input.by_ref().take(u64::from_be_bytes(length)).read_to_end(&mut bytes)?;
        let send = move |message| {
            let line = serde_json::to_string(&message).unwrap_or_default() + "\n";
            output.write_all(line.as_bytes()).and_then(|()| output.flush()).is_ok()
        };
        parse_in_background(bytes, send).map_err(io::Error::other)?;
        // The pipe closes however the parent ends, so that no parser is left looping.
        io::copy(&mut input, &mut io::sink()).map(drop)
    }

    pub(super) fn start(
        &self,
        bytes: Vec<u8>,
        mut send: impl FnMut(Message) -> bool + Send + 'static,
    ) -> Result<Running, Problem> {
        let ((child_input, mut input), (output, child_output)) = (io::pipe()?, io::pipe()?);
        let child = Command::new(&self.program)
            .args(&self.arguments)
            .stdin(child_input)
            .stdout(child_output)
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| {
                let program = self.program.display();
                Problem::Unreadable(format!("the PDF reader {program} did not start: {error}"))
            })?;
        let running = Running(child);
        std::thread::Builder::new().spawn(move || -> io::Result<()> {
            input.write_all(&(bytes.len() as u64).to_be_bytes())?;
            input.write_all(&bytes)?;
            drop(bytes);
            for line in BufReader::new(output).lines() {
                if !send(serde_json::from_str(&line?)?) {
                    break;
                }
            }
            Ok(())
        })?;
        Ok(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(unix)]
fn limit_resources() {
    const MEMORY_BYTES: u64 = 1 << 30;
    // Where a limit is refused or ignored, the deadline still holds.
    let _ = rlimit::Resource::DATA.set(MEMORY_BYTES, MEMORY_BYTES);
    let _ = rlimit::Resource::CORE.set(0, 0);
}
