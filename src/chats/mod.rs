//! Takes in the histories that agents' clients keep.
//!
//! `files` finds them, `read` makes a `transcript` of each chat, `exchanges` turns that into what
//! is kept, and `import` writes what is new. `work` reads one for a note instead.

mod exchanges;
mod exclusions;
mod files;
mod import;
mod job;
mod read;
#[cfg(test)]
mod tests;
mod transcript;
mod typed;
mod work;

pub(crate) use import::import;
pub use job::{ChatImport, ChatReport, FollowedChats};
use transcript::{Client, Transcript};
pub(crate) use work::{Talk, talk_in};
