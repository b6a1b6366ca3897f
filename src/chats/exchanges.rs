//! Turns a transcript into the exchanges that are kept: named, bounded, and without credentials.

use std::collections::HashMap;
use std::path::Path;

use super::Transcript;
use super::transcript::Turn;
use crate::model::{Exchange, Key, Seat, Time, credential_in, without_credentials};

/// Of a longer message, which is most often a pasted log, the middle is left out.
const MESSAGE_BYTES: usize = 64 << 10;
/// A longer exchange goes on in another.
const TALK_BYTES: usize = 256 << 10;
const FILES: usize = 200;
const NAME_BYTES: usize = 500;

/// A shorter id is a counter, and the same in other chats.
const UNIQUE_ID_BYTES: usize = 16;

/// `written_at` stands in for the times that the client does not record.
pub(super) fn of(chat: &mut Transcript, project: Option<&str>, written_at: Time) -> Vec<Exchange> {
    let (turns, mut exchanges) = (chat.take_turns(), Vec::new());
    let (mut repeats, mut clock) = (HashMap::new(), turns.iter().find_map(|turn| turn.at));
    for (number, turn) in (1..).zip(&turns) {
        // Its name would change with its first answer.
        if turn.id.is_none() && turn.answers.is_empty() && number == turns.len() {
            break;
        }
        let name = name_of(chat, turn);
        let repeat = repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
        let started_at = turn.at.or(clock).unwrap_or(written_at);
        let ended_at = *clock.insert(turn.ended_at.unwrap_or(started_at).max(started_at));
        let parts = parts(turn.answers.iter().map(|answer| message(answer)));
        let last = parts.len() - 1;
        for (part, answers) in parts.into_iter().enumerate() {
            exchanges.push(Exchange {
                key: Key::of_parts([name.as_str(), &format!("{repeat} {part}")]),
                client: chat.client.to_string(),
                project: project.map(short),
                branch: turn.branch.as_deref().or(chat.branch.as_deref()).map(name_alone),
                started_at,
                ended_at,
                request: if part == 0 { message(&turn.request) } else { String::new() },
                answers,
                files: if part == last { files(turn, chat.folder.as_deref()) } else { Vec::new() },
                chats: vec![Seat {
                    id: short(&chat.id),
                    position: exchanges.len() as u32,
                    is_subagent: chat.is_subagent,
                    parent: chat.parent.as_deref().map(short),
                    title: None,
                }],
            });
        }
    }
    exchanges
}

/// The same in every copy of a chat. It is made from the text as it was said, so that it outlasts
/// a change of the rules for credentials.
fn name_of(chat: &Transcript, turn: &Turn) -> Key {
    let (client, answer) =
        (chat.client.to_string(), turn.answers.first().map_or("", String::as_str));
    match turn.id.as_deref() {
        Some(id) if id.len() >= UNIQUE_ID_BYTES => Key::of_parts([&client, id]),
        Some(id) => Key::of_parts([&client, id, &chat.id, &turn.request]),
        None => Key::of_parts(
            [&*client, &turn.request, answer].into_iter().chain(chat.lineage.as_deref()),
        ),
    }
}

/// There is at least one. Later answers never change the earlier ones.
fn parts(answers: impl Iterator<Item = String>) -> Vec<Vec<String>> {
    let (mut parts, mut part, mut bytes) = (Vec::new(), Vec::new(), 0);
    for answer in answers {
        if bytes >= TALK_BYTES || part.len() == Exchange::MAX_ANSWERS {
            parts.push(std::mem::take(&mut part));
            bytes = 0;
        }
        bytes += answer.len();
        part.push(answer);
    }
    parts.push(part);
    parts
}

/// Credentials go first, since a cut could leave half of one that no pattern knows.
fn message(text: &str) -> String {
    let text = without_credentials(text);
    if text.len() <= MESSAGE_BYTES {
        return text;
    }
    let head = &text[..text.floor_char_boundary(MESSAGE_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MESSAGE_BYTES / 2)..];
    format!("{head}\n[…]\n{tail}")
}

fn files(turn: &Turn, folder: Option<&Path>) -> Vec<String> {
    turn.files(folder).iter().take(FILES).map(|name| name_alone(name)).collect()
}

/// Names are often random, so only one with a known kind of credential goes.
fn name_alone(name: &str) -> String {
    short(&credential_in(name).map_or_else(|| name.into(), |_| without_credentials(name)))
}

pub(super) fn short(name: &str) -> String {
    name[..name.floor_char_boundary(NAME_BYTES)].into()
}
