use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::arguments::misuse;
use super::{Context, output};
use crate::http::{self, Access, ApiKey};
use crate::mcp::{self, Session};
use crate::settings::Profile;

/// Serve MCP on stdin and stdout, and sync in the background
#[derive(Args)]
#[command(
    after_help = "Example, for a client's configuration:\n  {\"command\": \"waybook\", \"args\": [\"mcp\"]}"
)]
pub(super) struct Mcp {
    /// Which tools to offer [env: WAYBOOK_PROFILE] [default: extended]
    #[arg(long)]
    profile: Option<Profile>,
}

impl Mcp {
    pub(super) fn run(self, Context { settings, .. }: &Context) -> Result<()> {
        let profile = settings.profile(self.profile)?;
        let session = Session::start(settings, profile, crate::project::current_checkout());
        let outcome = mcp::serve_stdio(&session);
        session.close();
        outcome
    }
}

/// Serve the web page, REST and MCP over HTTP, and sync in the background
#[derive(Args)]
#[command(after_help = "\
Clients send the key as X-API-Key or as a bearer token. It is WAYBOOK_API_KEY, or else one that is \
made at the first start and printed in the page's address.

Examples:
  waybook serve
  waybook serve --listen 127.0.0.1:9000")]
pub(super) struct Serve {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8000", value_parser = address)]
    listen: SocketAddr,
    /// Ask for no key, which lets in every user and program on this machine. Loopback only
    #[arg(long)]
    anonymous: bool,
    /// A further name by which this server is reached, such as that of a proxy
    #[arg(long = "allow-host", value_name = "NAME")]
    allowed_hosts: Vec<String>,
    /// Which MCP tools to offer [env: WAYBOOK_PROFILE] [default: extended]
    #[arg(long)]
    profile: Option<Profile>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give a host and a port, such as 127.0.0.1:8000")
}

impl Serve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let is_local = self.listen.ip().is_loopback() && self.allowed_hosts.is_empty();
        ensure!(
            is_local || !self.anonymous,
            misuse("--anonymous", "it works on loopback only, and without --allow-host")
        );
        let settings = &context.settings;
        // Clients from any folder share this server, so its own folder names no project.
        let session = Session::start(settings, settings.profile(self.profile)?, None);
        let outcome = self.serve(context, &session);
        session.close();
        outcome
    }

    fn serve(self, context: &Context, session: &Arc<Session>) -> Result<()> {
        let replica = session.replica()?;
        let given = crate::settings::variable("WAYBOOK_API_KEY");
        let (key, fragment) = match given {
            _ if self.anonymous => (None, String::new()),
            Some(given) => (Some(ApiKey::new(&given)?), String::new()),
            None => {
                let key = ApiKey::kept_in(replica.folder())?;
                let fragment = format!("#key={}", key.reveal());
                (Some(key), fragment)
            }
        };
        if !self.listen.ip().is_loopback() {
            output::warn("plain HTTP shows the key and the memories to the network; add TLS");
        }
        let access = Access { key, listens_on: self.listen.ip(), hosts: self.allowed_hosts };
        http::serve(session, self.listen, access, |url| {
            let (page, mcp) = (format!("{url}/{fragment}"), format!("{url}/mcp"));
            context.report(&json!({"url": url, "page": page, "mcp": mcp}), |text| {
                text.line(format_args!("Open {page}"));
                text.line(format_args!("MCP  {mcp}"));
            })
        })
    }
}
