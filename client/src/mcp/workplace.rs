//! Where a client works: the folder that it was told, or else its roots, or else the current one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rmcp::{Peer, RoleServer};
use tokio::sync::Mutex;
use waybook_core::Guard;

use crate::ops::{Call, Files};
use crate::project::{checkout_of, current_checkout};

/// A client that offers roots, and then does not answer, holds up one call for this long.
const ROOTS_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum Folder {
    /// Clients from any folder share the server.
    Unknown,
    Named(PathBuf),
    OfClient,
}

pub(super) struct Workplace {
    folder: Folder,
    anywhere: Call,
    here: Mutex<Option<Call>>,
}

impl Workplace {
    pub(super) fn new(folder: Folder, anywhere: Call) -> Self {
        Self { folder, anywhere, here: Mutex::default() }
    }

    /// What each of the client's calls starts as.
    pub(super) async fn call(&self, client: &Peer<RoleServer>) -> Call {
        let mut here = self.here.lock().await;
        if let Some(call) = &*here {
            return call.clone();
        }
        let checkout = match &self.folder {
            Folder::Unknown => None,
            Folder::Named(folder) => checkout_of(folder).map(Path::to_owned),
            Folder::OfClient => checkout_among_roots(client).await.or_else(current_checkout),
        };
        let mut call = self.anywhere.clone();
        let mut guard = Guard::default().with_private_folders([call.shelf.settings.home.clone()]);
        guard.checkout = checkout.clone().or_else(current_checkout);
        call.caller = call.caller.working_in(checkout.as_deref());
        call.caller.files = Files::Guarded(guard);
        here.insert(call).clone()
    }

    pub(super) async fn forget(&self) {
        self.here.lock().await.take();
    }
}

#[expect(deprecated, reason = "editors still tell their folders in no other way")]
async fn checkout_among_roots(client: &Peer<RoleServer>) -> Option<PathBuf> {
    client.peer_info()?.capabilities.roots.as_ref()?;
    let roots = tokio::time::timeout(ROOTS_PATIENCE, client.list_roots()).await.ok()?.ok()?.roots;
    let folder = |uri: &str| url::Url::parse(uri).ok()?.to_file_path().ok();
    roots.iter().find_map(|root| Some(checkout_of(&folder(&root.uri)?)?.to_owned()))
}
