use anyhow::Result;
use clap::Args;

use super::Context;
use crate::mcp::{self, Profile, Session};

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
        let session =
            Session::start(settings.replica_options(), profile, crate::project::current());
        let outcome = mcp::serve_stdio(&session);
        session.close();
        outcome
    }
}
