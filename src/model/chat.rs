//! Chats with agents, as they are kept: a request with its answers at a time.

use std::cmp::Reverse;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::model::{Key, Memory, Origin, Time, is_address, limits};

/// One request with the answers to it. The order of the fields is part of the record format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    /// The same on every device that takes it in.
    #[serde(rename = "content_hash")]
    pub key: Key,
    /// The program that it was said in, such as `claude-code`.
    pub client: String,
    /// The project that was worked in.
    pub project: Option<String>,
    /// The git branch that was checked out.
    pub branch: Option<String>,
    /// When it was asked.
    pub started_at: Time,
    /// When it was last answered.
    pub ended_at: Time,
    /// Empty where a chat's file starts after it, or where a very long exchange goes on.
    pub request: String,
    /// The agent's messages, in order.
    pub answers: Vec<String>,
    /// The files that the agent changed.
    pub files: Vec<String>,
    /// The chats that hold it, by id: the one that it was said in, and those that resumed that.
    pub(crate) chats: Vec<Seat>,
}

/// An exchange's place in one chat.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) id: String,
    pub(crate) position: u32,
    pub(crate) is_subagent: bool,
    pub(crate) parent: Option<String>,
    /// Only one exchange has each title, so that a new one costs one write. The last one counts.
    pub(crate) title: Option<Title>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Title {
    pub(crate) seen_at: Time,
    pub(crate) text: String,
}

/// A conversation with an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Chat {
    /// The client's own.
    pub id: String,
    /// The program that it was held in.
    pub client: String,
    /// The client's, or else the start of its first request.
    pub title: String,
    /// The project that was worked in.
    pub project: Option<String>,
    /// The git branch that it ended on.
    pub branch: Option<String>,
    /// When it began.
    pub started_at: Time,
    /// When it was last answered.
    pub ended_at: Time,
    /// How many exchanges it has.
    pub exchanges: usize,
    /// Whether another agent made its requests.
    pub is_subagent: bool,
    /// That agent's chat, where it is known.
    pub parent: Option<String>,
}

/// Where an exchange stands in a chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InChat {
    /// The chat.
    #[serde(flatten)]
    pub chat: Chat,
    /// Counting from 1.
    pub number: usize,
    /// The exchange before it.
    pub previous: Option<Key>,
    /// The exchange after it.
    pub next: Option<Key>,
}

/// An exchange as one text, and the bytes of that which each message has.
pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) messages: Vec<Range<usize>>,
}

impl Chat {
    /// Stands for a chat among what is forgotten, and does not tell its id.
    pub(crate) fn key_of(id: &str) -> Key {
        Key::of_parts(["chat", id])
    }
}

impl Exchange {
    /// With the request and the list of files, its messages can be numbered in a byte.
    pub(crate) const MAX_ANSWERS: usize = 250;
    const MEMORY_TYPE: &str = "chat";

    /// All of it, with who said what.
    pub fn text(&self) -> String {
        self.script().text
    }

    pub(crate) fn script(&self) -> Script {
        let files = self.files.join(", ");
        let answers = self.answers.iter().map(|answer| ("Assistant: ", answer));
        let said = [("User: ", &self.request)].into_iter().chain(answers);
        let (mut script, mut last) = (Script { text: String::new(), messages: Vec::new() }, "");
        for (label, message) in said.chain([("Changed: ", &files)]).filter(|it| !it.1.is_empty()) {
            let text = &mut script.text;
            text.push_str(if text.is_empty() { "" } else { "\n\n" });
            text.push_str(if std::mem::replace(&mut last, label) == label { "" } else { label });
            script.messages.push(text.len()..text.len() + message.len());
            text.push_str(message);
        }
        script
    }

    /// In the shape in which a search returns it.
    pub fn as_memory(&self) -> Memory {
        let mut memory = Memory::new(self.key.clone(), self.text(), self.started_at);
        (memory.memory_type, memory.updated_at) = (Some(Self::MEMORY_TYPE.into()), self.ended_at);
        memory.metadata.extend(self.project.clone().map(|it| ("project".into(), it.into())));
        let (client, branch) = (Some(self.client.clone()), self.branch.clone());
        memory.origin = Some(Origin { client, branch, ..Origin::default() });
        memory
    }

    /// Two copies as one, with the talk of the longer. Neither order nor repetition matters.
    pub(crate) fn merge(self, other: Self) -> Self {
        let (mut longer, shorter) =
            if self.extent() >= other.extent() { (self, other) } else { (other, self) };
        // A fork copies an exchange under later times.
        longer.started_at = longer.started_at.min(shorter.started_at);
        longer.branch = longer.branch.max(shorter.branch);
        let projects = longer.project.into_iter().chain(shorter.project);
        longer.project = projects.max_by_key(|name| (is_address(name), name.clone()));
        longer.chats.extend(shorter.chats);
        longer.order_seats();
        longer
    }

    /// Leaves one seat for each chat.
    pub(crate) fn order_seats(&mut self) {
        self.chats.sort_unstable();
        self.chats.dedup_by(|seat, kept| {
            let is_same = seat.id == kept.id;
            if is_same {
                kept.position = kept.position.max(seat.position);
                kept.is_subagent |= seat.is_subagent;
                kept.parent = kept.parent.take().max(seat.parent.take());
                kept.title = kept.title.take().max(seat.title.take());
            }
            is_same
        });
    }

    /// It is forgotten with any of these.
    pub(crate) fn names(&self) -> impl Iterator<Item = Key> {
        let chats = self.chats.iter().flat_map(|seat| seat.parent.iter().chain([&seat.id]));
        chats.map(|id| Chat::key_of(id)).chain([self.key.clone()])
    }

    pub(crate) fn talk_bytes(&self) -> usize {
        self.request.len() + self.answers.iter().map(String::len).sum::<usize>()
    }

    pub(crate) fn check_limits(&self) -> Result<()> {
        if self.chats.is_empty() || self.talk_bytes() == 0 {
            return Err(crate::Error::invalid("the exchange", "it has no talk, or is in no chat"));
        }
        if self.answers.len() > Self::MAX_ANSWERS {
            let limit = format!("{} answers", Self::MAX_ANSWERS);
            return Err(crate::Error::TooLarge { what: "the exchange", limit });
        }
        let bytes = postcard::to_stdvec(self).map_or(usize::MAX, |it| it.len());
        limits::check_bytes("the exchange", bytes, limits::CONTENT_BYTES)
    }

    fn extent(&self) -> impl Ord {
        let Self { client, ended_at, request, answers, files, .. } = self;
        (self.talk_bytes(), files.len(), Reverse(ended_at), request, answers, files, client)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_copy() -> impl Strategy<Value = Exchange> {
        let (name, time) =
            (|| prop::option::of("[a/]{1,2}"), || (0..3_i64).prop_map(Time::from_micros));
        let title =
            prop::option::of((time(), "[ab]").prop_map(|(seen_at, text)| Title { seen_at, text }));
        let seat = ("[ab]", 0..3_u32, any::<bool>(), name(), title).prop_map(
            |(id, position, is_subagent, parent, title)| Seat {
                id,
                position,
                is_subagent,
                parent,
                title,
            },
        );
        let texts = || prop::collection::vec("[ab]{1,2}", 0..3);
        (name(), name(), time(), time(), texts(), texts(), seat).prop_map(
            |(project, branch, started_at, ended_at, answers, files, seat)| Exchange {
                key: Key::new("k"),
                client: "codex".into(),
                project,
                branch,
                started_at,
                ended_at,
                request: "why?".into(),
                answers,
                files,
                chats: vec![seat],
            },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn copies_merge_alike_in_any_order_and_keep_the_longest_talk(
            a in any_copy(), b in any_copy(), c in any_copy()
        ) {
            let all = a.clone().merge(b.clone()).merge(c.clone());
            prop_assert_eq!(&all, &c.clone().merge(b.clone()).merge(a.clone()));
            prop_assert_eq!(&all, &all.clone().merge(b.clone()));
            prop_assert_eq!(Some(all.talk_bytes()), [a, b, c].iter().map(Exchange::talk_bytes).max());
        }
    }
}
