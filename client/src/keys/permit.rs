//! What the key of a request over HTTP allows, and what the call turned out to need.

use std::sync::{Arc, OnceLock};

use crate::ops::Scope;

/// It travels in the request's extensions.
#[derive(Clone)]
pub(crate) struct Permit {
    pub(crate) scope: Scope,
    pub(crate) lacks: Arc<OnceLock<Scope>>,
}

impl Permit {
    pub(crate) fn new(scope: Scope) -> Self {
        Self { scope, lacks: Arc::default() }
    }
}
