//! A blocking libSQL connection that several processes can share safely.
//!
//! This is the only crate that names `libsql`, whose interface has traps that lose data silently:
//!
//! - Its SQLite can corrupt a file when one process commits during another's checkpoint. Here,
//!   whatever may write or checkpoint holds a file lock.
//! - A statement that is run again without a reset keeps its first parameters. Here, every run
//!   ends with one.
//! - A row is a live cursor. Here, it is only lent to a closure.
//! - Text is cut at a NUL. Here, such text is stored as a blob.
//! - Reading a column as the wrong type panics. Here, it is an error.
//!
//! Every call blocks, so async code must make them on a thread that may.

mod connection;
mod database;
mod error;
mod lock;
mod value;

pub use connection::{Connection, Row};
pub use database::Database;
pub use error::{Error, Result};
pub use value::{FromValue, Value};
