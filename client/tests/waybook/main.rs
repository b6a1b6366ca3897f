//! The `waybook` program as real processes, with the real model and real servers.
#![allow(clippy::unwrap_used, reason = "in a test, a panic is the failure")]

mod arguments;
mod chats;
mod command_line;
#[cfg(unix)]
mod doctor;
mod formats;
mod hooks;
mod ingest;
mod languages;
mod layers;
mod manual;
mod migration;
mod models;
mod moving;
mod old_names;
mod processes;
mod ranking;
mod released_api;
mod setup;
mod support;
mod sync;
mod teams;
mod tools;
