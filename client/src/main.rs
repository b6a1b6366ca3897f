//! The `waybook` program: the command line and the servers, which translate for the library.

mod cli;
mod http;
mod ingest;
mod mcp;
mod peer;
mod project;
mod reports;
mod settings;

use std::process::ExitCode;

fn main() -> ExitCode {
    // SAFETY: No other thread exists yet.
    #[expect(unsafe_code, reason = "some builds of ONNX Runtime can be silenced in no other way")]
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    cli::run()
}

/// An error's message, followed by the next step where the library knows one.
fn explain(error: &anyhow::Error) -> (String, Option<&'static str>) {
    let remedy = error.downcast_ref().and_then(waybook_core::Error::remedy);
    (format!("{error:#}"), remedy)
}
