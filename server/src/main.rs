//! The sync server for Waybook. It keeps sealed records, and holds no key to them.

mod backup;
mod cli;
mod secret;
mod serve;
mod storage;
mod token;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve(options) => serve::run(&options),
        Command::Token(action) => token::run(action),
        Command::Backup(options) => backup::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
