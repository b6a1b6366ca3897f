//! The `waybook` program: the command line and the servers, which translate for [`ops`].

mod cli;
mod doctor;
mod extent;
mod form;
mod hints;
mod histories;
mod hook;
mod http;
mod keys;
mod mcp;
mod ops;
mod peer;
mod project;
mod reports;
mod settings;
mod setup;
mod variables;

use std::ffi::c_int;
use std::io::Write;

#[expect(unsafe_code, reason = "the standard library has no exit that skips destructors")]
unsafe extern "C" {
    safe fn _exit(code: c_int) -> !;
}

fn main() {
    // SAFETY: No other thread exists yet.
    #[expect(unsafe_code, reason = "libraries take these settings in no other way")]
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
        // Gemini CLI passes on an unset variable as empty, which would leave TLS without any roots.
        let is_empty = |name: &&str| variables::path_variable(name).is_none();
        ["SSL_CERT_DIR", "SSL_CERT_FILE"]
            .into_iter()
            .filter(is_empty)
            .for_each(|it| std::env::remove_var(it));
    }
    let code = cli::run();
    let _ = std::io::stdout().flush();
    // ONNX Runtime's destructors would crash a background thread that is still loading the model.
    _exit(code.into())
}
