//! The sync server for Waybook.

fn main() {}
