use std::ffi::OsString;
use std::net::{SocketAddr, ToSocketAddrs};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::{Context, output};
use crate::http::{self, Access, ApiKey, PublicUrl};
use crate::keys::KeyFile;
use crate::mcp::{Folder, Server};
use crate::ops::invalid;
use crate::settings::Profile;
use crate::variables::expand_tilde;

const PUBLIC_KEY_CHARS: usize = 20;

/// Serve MCP on stdin and stdout, and sync in the background
#[derive(Args)]
#[command(
    after_help = "Example, for a client's configuration:\n  {\"command\": \"waybook\", \"args\": [\"mcp\"]}"
)]
pub(super) struct Mcp {
    /// Which tools to offer [env: WAYBOOK_PROFILE] [default: extended]
    #[arg(long)]
    profile: Option<Profile>,
    /// The folder whose project the client works in [default: its roots, else the current folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<OsString>,
}

impl Mcp {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let profile = context.settings().profile(self.profile)?;
        context.call.shelf.keep_open();
        // An editor without an open folder passes nothing, or leaves its variable as it is.
        let named = self.workspace.and_then(|it| expand_tilde(it.into()).canonicalize().ok());
        let folder = named.map_or(Folder::OfClient, Folder::Named);
        Server::new(&context.call.shelf, profile, folder).serve_stdio()
    }
}

/// Serve the web page, REST and MCP over HTTP, and sync in the background
#[derive(Args)]
#[command(after_help = "\
Clients send the key as X-API-Key or as a bearer token. It is WAYBOOK_API_KEY, or else one that is \
made at the first start and printed in the page's address. `waybook keys` makes others, with less scope.

Examples:
  waybook serve
  waybook serve --listen 127.0.0.1:9000
  waybook serve --public-url https://memory.example.com")]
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
    /// The address at which a TLS proxy or a tunnel offers this server. It turns on OAuth
    #[arg(long, value_name = "URL", conflicts_with = "anonymous")]
    public_url: Option<PublicUrl>,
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
            invalid("anonymous", "it works on loopback only, and without --allow-host")
        );
        let mcp = Server::new(
            &context.call.shelf,
            context.settings().profile(self.profile)?,
            Folder::Unknown,
        );
        let replica = context.call.whole_book_to_change()?;
        context.call.shelf.keep_open();
        let given = crate::variables::variable("WAYBOOK_API_KEY");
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
        let is_guessable = key.as_ref().is_some_and(|it| it.reveal().len() < PUBLIC_KEY_CHARS);
        if self.public_url.is_some() && is_guessable {
            output::warn("anyone can reach this server, and its key is short enough to be guessed");
        }
        let remote = self.public_url.as_ref().map(PublicUrl::resource);
        let access = Access {
            key,
            scoped_keys: KeyFile::in_folder(replica.folder()),
            listens_on: self.listen.ip(),
            hosts: self.allowed_hosts,
            public_url: self.public_url,
        };
        http::serve(&context.call.shelf, mcp, self.listen, access, |url| {
            let (page, mcp) = (format!("{url}/{fragment}"), format!("{url}/mcp"));
            context.report(
                &json!({"url": url, "page": page, "mcp": mcp, "public_mcp": remote}),
                |text| {
                    text.line(format_args!("Open {page}"));
                    text.line(format_args!("MCP  {mcp}"));
                    remote.iter().for_each(|it| text.line(format_args!("MCP  {it}, with OAuth")));
                },
            )
        })
    }
}
