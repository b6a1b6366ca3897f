//! The `waybook` program: the command line and the servers, which translate for [`ops`].

mod cli;
mod doctor;
mod extent;
mod form;
mod hints;
mod hook;
mod http;
mod mcp;
mod ops;
mod peer;
mod project;
mod reports;
mod settings;
mod setup;
mod transcript;

use std::ffi::c_int;
use std::io::Write;

#[expect(unsafe_code, reason = "the standard library has no exit that skips destructors")]
unsafe extern "C" {
    safe fn _exit(code: c_int) -> !;
}

fn main() {
    // SAFETY: No other thread exists yet.
    #[expect(unsafe_code, reason = "some builds of ONNX Runtime can be silenced in no other way")]
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    let code = cli::run();
    let _ = std::io::stdout().flush();
    // ONNX Runtime's destructors would crash a background thread that is still loading the model.
    _exit(code.into())
}
