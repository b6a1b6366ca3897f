//! What the OAuth endpoints share. Codes are too short-lived to be worth a file.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::request::Denial;
use crate::http::access::Access;
use crate::http::public_url::PublicUrl;
use crate::keys::{Client, Hash, Ring};
use crate::ops::Scope;

const CODE_LASTS: Duration = Duration::from_secs(300);

pub(super) struct Provider {
    pub(super) access: Arc<Access>,
    pub(super) url: PublicUrl,
    /// The times of the last ones.
    pub(super) registrations: Mutex<VecDeque<Instant>>,
    codes: Mutex<HashMap<Hash, Code>>,
}

/// What the owner has agreed to.
pub(super) struct Code {
    pub(super) client: Client,
    pub(super) redirect_uri: String,
    pub(super) challenge: String,
    pub(super) scope: Scope,
    pub(super) issued_at: Instant,
    pub(super) is_spent: bool,
    /// The name of the grant that it was spent on.
    pub(super) grant: Option<String>,
}

impl Provider {
    pub(super) fn new(access: Arc<Access>, url: PublicUrl) -> Self {
        Self { access, url, registrations: Mutex::default(), codes: Mutex::default() }
    }

    /// Those that have not expired.
    pub(super) fn codes(&self) -> MutexGuard<'_, HashMap<Hash, Code>> {
        let mut codes = self.codes.lock();
        codes.retain(|_, code| code.issued_at.elapsed() < CODE_LASTS);
        codes
    }

    pub(super) fn change_keys<T>(&self, edit: impl FnOnce(&mut Ring) -> T) -> Result<T, Denial> {
        Ok(tokio::task::block_in_place(|| self.access.scoped_keys.change(edit))?)
    }
}
