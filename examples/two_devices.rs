//! Stores a memory on one replica, syncs, and finds it on another.
//!
//! Usage: `cargo run --example two_devices -- URL TOKEN`, with an empty log at that address.

use std::error::Error;

use waybook_core::{NewMemory, Options, Replica, Search};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (url, token) = arguments.next().zip(arguments.next()).ok_or("give a URL and a token")?;

    // Without a model, search goes by keywords. `Options::with_model` adds search by meaning.
    let folder = tempfile::tempdir()?;
    let laptop = Replica::open(Options::new(folder.path().join("laptop")))?;
    let desktop = Replica::open(Options::new(folder.path().join("desktop")))?;

    laptop.init_sync(&url, &token, false, &())?;
    laptop.store(NewMemory::new("The ferry leaves at six").with_tags(["travel"]))?;
    laptop.sync(&())?;

    desktop.join(&laptop.invite()?, &())?;
    for hit in desktop.search(&Search::new("when do ferries leave?").with_limit(3))?.hits {
        println!("{:.2}  {}", hit.score, hit.memory.content);
    }
    Ok(())
}
