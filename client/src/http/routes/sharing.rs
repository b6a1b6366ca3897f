//! Who else gets in: the members of shared books, other devices, and the holders of keys.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use waybook_core::Key;

use super::requests::{Done, Nothing};
use crate::keys::ListedKey;
use crate::ops::{Call, ListedBook, Scope, Shared, invalid};

replies! {
    Books { books: Vec<ListedBook>, scope: Scope }
    Joined { book: Option<String> }
    Copies { memories: Vec<Shared>, credentials: Vec<Credential> }
    Credential { content_hash: Key, kind: &'static str }
    Invite { invite: String }
    KeyList { keys: Vec<ListedKey> }
}

pub(super) fn books(call: &Call, _: Nothing) -> Result<Books> {
    Ok(Books { books: call.open_books(), scope: call.caller.scope() })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Join {
    invite: String,
}

pub(super) fn join(call: &Call, Join { invite }: Join) -> Result<Joined> {
    call.require(Scope::Admin)?;
    let invite: waybook_core::Invite = invite.parse()?;
    let problem =
        "it is to someone's own book; for another device of yours, run `waybook sync join -`";
    ensure!(invite.shared_book().is_some(), invalid("book", problem));
    let (joined, outcome) = call.join(&invite, false);
    outcome.map(|_| Joined { book: joined.shared_book().map(Into::into) })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Share {
    #[schemars(extend("required" = true))]
    content_hashes: Vec<String>,
    /// The shared book
    to: String,
    /// If any text seems to hold a credential, only name those
    unless_credential: bool,
}

pub(super) fn share(
    call: &Call,
    Share { content_hashes, to, unless_credential }: Share,
) -> Result<Copies> {
    let mut credentials = Vec::new();
    for key in content_hashes.iter().filter(|_| unless_credential) {
        let memory = call.get(key, false)?;
        credentials
            .extend(memory.credential().map(|kind| Credential { content_hash: memory.key, kind }));
    }
    let memories =
        if credentials.is_empty() { call.share(&content_hashes, &to)? } else { Vec::new() };
    Ok(Copies { memories, credentials })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ForWhom {
    /// Put this token in it, such as a member's own, in place of this device's
    token: Option<String>,
}

pub(super) fn invite(call: &Call, ForWhom { token }: ForWhom) -> Result<Invite> {
    let invite = token.iter().fold(call.invite()?, |invite, token| invite.with_token(token));
    Ok(Invite { invite: invite.reveal() })
}

pub(super) fn keys(call: &Call, _: Nothing) -> Result<KeyList> {
    Ok(KeyList { keys: call.keys()? })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Revoke {
    name: String,
}

pub(super) fn revoke(call: &Call, Revoke { name }: Revoke) -> Result<Done> {
    call.revoke_key(&name).map(|()| Done::default())
}
