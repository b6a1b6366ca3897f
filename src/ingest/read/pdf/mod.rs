//! PDFs, read page by page and at arm's length.
//!
//! A PDF is a program: it can loop, recurse and unpack without end. So the parser runs elsewhere,
//! and this side only waits for its messages, up to a deadline.

#[cfg(feature = "pdf")]
mod fonts;
#[cfg(feature = "pdf")]
mod form;
#[cfg(feature = "pdf")]
mod page;
#[cfg(feature = "pdf")]
mod transcript;
mod worker;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

#[cfg(feature = "pdf")]
use page::parse;
use serde::{Deserialize, Serialize};
pub use worker::PdfWorker;

use super::{Document, Section};
use crate::Progress;
use crate::ingest::problem::Problem;

/// Stands for a letter that a font hides.
const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

const DEADLINE: Duration = Duration::from_secs(30);
/// Each finished page extends the deadline, so that a long book is no failure.
const TIME_PER_PAGE: Duration = Duration::from_millis(250);
const CANCEL_POLL: Duration = Duration::from_millis(100);
const PARSER_STACK_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
enum Message {
    Page(String),
    End(Result<(), Problem>),
}

pub(super) fn read(
    bytes: Vec<u8>,
    worker: Option<&PdfWorker>,
    progress: &dyn Progress,
) -> Result<Document, Problem> {
    check_whole(&bytes)?;
    let (sender, messages) = mpsc::sync_channel(1);
    let send = move |message| sender.send(message).is_ok();
    let _running = match worker {
        Some(worker) => Some(worker.start(bytes, send)?),
        None => parse_in_background(bytes, send).map(|()| None)?,
    };
    document(receive(&messages, DEADLINE, progress)?)
}

/// The parser would make do with the first half of a file, and silently lose the rest.
fn check_whole(bytes: &[u8]) -> Result<(), Problem> {
    let last = |within: &[u8], mark: &[u8]| within.windows(mark.len()).rposition(|it| it == mark);
    if last(&bytes[..bytes.len().min(1024)], b"%PDF-").is_none() {
        return Err(Problem::malformed("PDF", "it does not start as one"));
    }
    match last(bytes, b"%%EOF") {
        Some(end) if last(&bytes[end..], b" obj").is_none() => Ok(()),
        _ => Err(Problem::malformed("PDF", "its end is cut off; download or save it again")),
    }
}

/// Sends each page and then the outcome, until `send` says that nobody listens.
fn parse_in_background(
    bytes: Vec<u8>,
    mut send: impl FnMut(Message) -> bool + Send + 'static,
) -> Result<(), Problem> {
    std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn(move || {
        let parse =
            std::panic::AssertUnwindSafe(|| parse(bytes, &mut |text| send(Message::Page(text))));
        let outcome = std::panic::catch_unwind(parse);
        send(Message::End(outcome.unwrap_or_else(|_| Err(crashed()))));
    })?;
    Ok(())
}

#[cfg(not(feature = "pdf"))]
fn parse(_: Vec<u8>, _: &mut impl FnMut(String) -> bool) -> Result<(), Problem> {
    Err(Problem::Unreadable("this program was built without the feature `pdf`".into()))
}

fn receive(
    messages: &Receiver<Message>,
    mut allowed: Duration,
    progress: &dyn Progress,
) -> Result<Vec<String>, Problem> {
    let (start, mut pages) = (Instant::now(), Vec::new());
    while !progress.is_cancelled() {
        match messages.recv_timeout(CANCEL_POLL) {
            Ok(Message::Page(text)) => {
                pages.push(text);
                allowed += TIME_PER_PAGE;
            }
            Ok(Message::End(outcome)) => return outcome.map(|()| pages),
            Err(RecvTimeoutError::Disconnected) => return Err(crashed()),
            Err(RecvTimeoutError::Timeout) if start.elapsed() < allowed => {}
            Err(RecvTimeoutError::Timeout) => {
                let (page, seconds) = (pages.len() + 1, allowed.as_secs());
                let problem = format!("reading it was given up at page {page}, after {seconds} s");
                return Err(Problem::Unreadable(problem));
            }
        }
    }
    Err(Problem::Cancelled)
}

fn crashed() -> Problem {
    Problem::Unreadable(
        "the PDF reader failed on it: it is damaged, or too large once unpacked".into(),
    )
}

fn document(pages: Vec<String>) -> Result<Document, Problem> {
    let mut document = Document::default();
    let (mut blank, mut garbled) = (Vec::new(), Vec::new());
    for (number, text) in (1..).zip(pages) {
        let unknown = text.matches(UNKNOWN).count();
        let known = text.chars().filter(|letter| !letter.is_whitespace()).count() - unknown;
        if unknown > known {
            garbled.push(number);
        } else if known == 0 {
            blank.push(number);
        } else {
            document.sections.push(Section { text, heading: None, page: Some(number) });
        }
    }
    if document.sections.is_empty() {
        let hidden = "its fonts hide their letters; run it through OCR first";
        return Err(if garbled.is_empty() {
            Problem::NoText
        } else {
            Problem::Unreadable(hidden.into())
        });
    }
    for (pages, finding) in [(blank, "no text was found"), (garbled, "a font hides the letters")] {
        if !pages.is_empty() {
            document.warnings.push(format!("{finding} on {}", listed(&pages)));
        }
    }
    Ok(document)
}

fn listed(pages: &[usize]) -> String {
    let first: Vec<_> = pages.iter().take(10).map(usize::to_string).collect();
    match pages.len() {
        1 => format!("page {}", first[0]),
        2..=10 => format!("pages {}", first.join(", ")),
        count => format!("{count} pages, starting with {}", first.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parser_that_stalls_is_given_up() {
        let (sender, messages) = mpsc::channel();
        sender.send(Message::Page("one".into())).unwrap();
        let problem = receive(&messages, Duration::ZERO, &()).unwrap_err();
        assert!(problem.to_string().contains("given up at page 2"), "{problem}");
    }

    #[test]
    fn a_parser_that_dies_gives_no_half_document() {
        let (sender, messages) = mpsc::channel();
        sender.send(Message::Page("one".into())).unwrap();
        drop(sender);
        assert_eq!(receive(&messages, DEADLINE, &()), Err(crashed()));
    }
}
