use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;

use crate::cli::LogFormat;

/// The target of lines that no filter hides, because scripts wait for them.
pub(super) const ALWAYS: &str = "ready";

pub(super) fn start(format: LogFormat) {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let wanted = variable("WAYBOOK_LOG").unwrap_or_else(|| "info".into());
    let filter = EnvFilter::builder().parse_lossy(format!("{wanted},{ALWAYS}=info"));
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        // A closed stderr must not end the server.
        .log_internal_errors(false)
        .with_writer(stderr);
    match format {
        LogFormat::Json => logger.json().flatten_event(true).init(),
        LogFormat::Text => {
            logger.with_ansi(stderr().is_terminal() && variable("NO_COLOR").is_none()).init();
        }
    }
}
