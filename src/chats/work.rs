//! What was asked and done in one chat, for a note on it.

use std::path::Path;

use super::{Transcript, read};
use crate::Result;

#[derive(Default)]
pub(crate) struct Talk {
    pub(crate) requests: Vec<String>,
    pub(crate) answers: Vec<String>,
    pub(crate) files: Vec<String>,
}

/// Files are named from `folder`. What sub-agents were asked is not the user's.
pub(crate) fn talk_in(path: &Path, folder: &Path) -> Result<Talk> {
    let mut talk = Talk::default();
    let add = |list: &mut Vec<String>, text| list.extend((!list.contains(&text)).then_some(text));
    read::read_ends(path, &mut |mut chat: Transcript| {
        for turn in chat.take_turns() {
            turn.files(Some(folder)).into_iter().for_each(|file| add(&mut talk.files, file));
            if !chat.is_subagent {
                if turn.has_words() {
                    add(&mut talk.requests, turn.request);
                }
                talk.answers.extend(turn.answers);
            }
        }
        Ok(())
    })?;
    Ok(talk)
}
