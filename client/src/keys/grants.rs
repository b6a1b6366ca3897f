//! The OAuth clients that have registered, and the tokens of those that the owner has let in.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Hash, Key, Ring, secret};
use crate::ops::Scope;

const ACCESS_LASTS: SignedDuration = SignedDuration::from_hours(1);
/// A grant ends if its client has not come back for this long.
const REFRESH_LASTS: SignedDuration = SignedDuration::from_hours(90 * 24);
/// So many used refresh tokens are known again, as a sign that someone has a copy.
const SPENT_KEPT: usize = 16;
/// Anyone can register. Beyond these, the oldest client without a grant gives way.
const UNAPPROVED_CLIENTS: usize = 100;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) id: String,
    /// What it says of itself.
    pub(crate) name: String,
    pub(crate) redirect_uris: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub(crate) client: String,
    resource: String,
    issued_at: Timestamp,
    refresh: Hash,
    spent: Vec<Hash>,
}

pub(crate) struct Tokens {
    /// Of the grant.
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) access: String,
    pub(crate) refresh: String,
}

impl Tokens {
    pub(crate) const SECONDS: i64 = ACCESS_LASTS.as_secs();
}

impl Grant {
    pub(super) fn opens(&self, resource: Option<&str>) -> bool {
        resource == Some(&self.resource) && self.age() < ACCESS_LASTS
    }

    fn age(&self) -> SignedDuration {
        Timestamp::now().duration_since(self.issued_at)
    }
}

impl Ring {
    pub(crate) fn client(&self, id: &str) -> Option<&Client> {
        self.clients.iter().find(|client| client.id == id)
    }

    pub(crate) fn register(&mut self, client: Client) {
        let grants = || self.keys.iter().filter_map(|key| key.grant.as_ref());
        let is_unapproved = |at: &usize| grants().all(|it| it.client != self.clients[*at].id);
        let unapproved = Vec::from_iter((0..self.clients.len()).filter(is_unapproved));
        for &at in unapproved.iter().rev().skip(UNAPPROVED_CLIENTS - 1) {
            self.clients.remove(at);
        }
        self.clients.push(client);
    }

    pub(crate) fn grant(&mut self, client: &Client, scope: Scope, resource: &str) -> Tokens {
        let words =
            client.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let start = words.chain(["oauth"]).next().unwrap_or_default().to_lowercase();
        let name = format!("{start:.20}-{}", hex::encode(rand::random::<[u8; 4]>()));
        let ((access, hash), (refresh, refresh_hash), now) =
            (secret('a'), secret('r'), Timestamp::now());
        let grant = Some(Grant {
            client: client.id.clone(),
            resource: resource.into(),
            issued_at: now,
            refresh: refresh_hash,
            spent: Vec::new(),
        });
        self.keys.push(Key { name: name.clone(), scope, created_at: now, hash, grant });
        // Others' registrations may have pushed it out since the owner saw its name.
        self.clients.extend(self.client(&client.id).is_none().then(|| client.clone()));
        Tokens { name, scope, access, refresh }
    }

    /// Replaces both tokens. One that was used before ends its grant.
    pub(crate) fn refresh(&mut self, shown: &str, client: &str, resource: &str) -> Option<Tokens> {
        let shown = Hash::of(shown);
        self.keys.retain(|key| key.grant.as_ref().is_none_or(|it| !it.spent.contains(&shown)));
        let is_it =
            |it: &Grant| it.refresh == shown && it.client == client && it.resource == resource;
        let key = self.keys.iter_mut().find(|key| key.grant.as_ref().is_some_and(is_it))?;
        let (grant, access, refresh) = (key.grant.as_mut()?, secret('a'), secret('r'));
        grant.spent.insert(0, shown);
        grant.spent.truncate(SPENT_KEPT);
        (key.hash, grant.refresh, grant.issued_at) = (access.1, refresh.1, Timestamp::now());
        Some(Tokens {
            name: key.name.clone(),
            scope: key.scope,
            access: access.0,
            refresh: refresh.0,
        })
    }

    /// Either of a grant's tokens ends it.
    pub(crate) fn end_grant_of(&mut self, token: &str) {
        let shown = Hash::of(token);
        self.keys.retain(|key| {
            key.grant.as_ref().is_none_or(|grant| grant.refresh != shown && key.hash != shown)
        });
    }

    pub(crate) fn drop_expired(&mut self) {
        self.keys.retain(|key| key.grant.as_ref().is_none_or(|it| it.age() < REFRESH_LASTS));
    }
}
