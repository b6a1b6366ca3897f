//! Tests of the server as a real process, and the suite that every kind of log must pass.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers fail a test as the test itself would")]

mod contract;
mod deployment;
mod lifecycle;
mod limits;
mod port;
mod support;
mod tokens;
mod turso;
