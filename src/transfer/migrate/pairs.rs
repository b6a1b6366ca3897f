//! Walks two stores side by side.

use crate::Result;
use crate::model::Key;
use crate::record::Kind;
use crate::store::{BATCH, Snapshot, Store};
use crate::transfer::{Item, Job};

/// What two stores hold under one key.
pub(super) struct Pair {
    pub(super) kind: Kind,
    pub(super) key: Key,
    pub(super) left: Option<Item>,
    pub(super) right: Option<Item>,
}

impl Pair {
    pub(super) fn differs(&self) -> bool {
        self.left != self.right
    }
}

/// Visits every key of either store once: all memories, then all links, then what is of chats.
pub(super) fn for_each_pair(
    job: Job<'_>,
    left: &Store,
    right: &Store,
    mut visit: impl FnMut(Pair) -> Result<()>,
) -> Result<()> {
    let mut done = 0_usize;
    let mut visit = |kind, key, left, right| {
        done += 1;
        if done.is_multiple_of(BATCH) {
            job.progress.step("Comparing", done, None)?;
        }
        visit(Pair { kind, key, left, right })
    };
    left.read(|left| {
        right.read(|right| {
            left.for_each_memory(|_, memory| {
                let other = right.memory(&memory.key)?.map(Item::Memory);
                visit(Kind::Memory, memory.key.clone(), Some(Item::Memory(memory)), other)
            })?;
            right.for_each_memory(|_, memory| match left.memory_id(&memory.key)? {
                None => visit(Kind::Memory, memory.key.clone(), None, Some(Item::Memory(memory))),
                Some(_) => Ok(()),
            })?;
            left.for_each_link(|link| {
                let other = right.link(&link.id)?.map(Item::Link);
                visit(Kind::Link, link.id.clone(), Some(Item::Link(link)), other)
            })?;
            right.for_each_link(|link| match left.link(&link.id)? {
                None => visit(Kind::Link, link.id.clone(), None, Some(Item::Link(link))),
                Some(_) => Ok(()),
            })?;
            for_each_of_chats(left, |key, item| {
                let other = of_chats(right, &key)?;
                visit(Kind::Exchange, key, Some(item), other)
            })?;
            for_each_of_chats(right, |key, item| match of_chats(left, &key)? {
                None => visit(Kind::Exchange, key, None, Some(item)),
                Some(_) => Ok(()),
            })
        })
    })
}

/// A key is an exchange's or forgotten, and never both.
fn of_chats(db: &Snapshot<'_>, key: &Key) -> Result<Option<Item>> {
    let mark = db.is_marked(key)?.then(|| Item::Forgotten(vec![key.clone()]));
    Ok(db.exchange(key)?.map(Item::Exchange).or(mark))
}

fn for_each_of_chats(
    db: &Snapshot<'_>,
    mut visit: impl FnMut(Key, Item) -> Result<()>,
) -> Result<()> {
    for key in db.forgotten()?.into_iter().flatten() {
        visit(key.clone(), Item::Forgotten(vec![key]))?;
    }
    db.for_each_exchange(|exchange| visit(exchange.key.clone(), Item::Exchange(exchange)))
}
