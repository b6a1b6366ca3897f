//! What is particular to a log on Turso.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use waybook_protocol::{Address, LogError, Store};

use crate::support::{LONG, Server, TOKEN, Turso, binary, entry, open, push, read_all, stdout};

#[test]
fn the_tables_are_made_again_in_an_emptied_database() {
    let turso = Turso::start();
    let log = open(&turso.url(), "");
    let head = push(&*log, None, &[entry(1, "lost")]);
    for table in ["meta", "spaces", "entries", "bodies", "tokens"] {
        turso.execute(&format!("DROP TABLE waybook_{table}"));
    }
    assert_eq!(log.wait(head, LONG), Ok(true));
    assert!(!log.read(1, head).unwrap().agrees);
    push(&*log, None, &[entry(1, "again")]);
    assert_eq!(read_all(&*log)[0].body, b"again");
}

#[test]
fn a_newer_schema_stops_a_device_and_a_server() {
    let turso = Turso::start();
    let (server, direct) = (Server::on_turso(&turso), open(&turso.url(), ""));
    turso.execute("UPDATE waybook_meta SET value = 2");
    assert_eq!(direct.read(0, None), Err(LogError::NewerFormat(2)));
    assert_eq!(direct.append(None, &[entry(1, "x")]), Err(LogError::NewerFormat(2)));
    // It is the server that needs upgrading, so its devices are not told to.
    assert!(matches!(server.log(TOKEN).read(0, None), Err(LogError::Failed(_))));
    assert!(server.stderr().contains("format 2"));
}

#[test]
fn loopback_is_reached_without_the_proxy() {
    let turso = Turso::start();
    let mut serve = Server::command("--database", turso.url(), "127.0.0.1:0");
    let server = Server::start(serve.env("ALL_PROXY", "http://127.0.0.1:1"));
    assert!(server.log(TOKEN).read(0, None).is_ok());
}

#[test]
fn the_quota_holds_on_turso() {
    let turso = Turso::start();
    let store = Store::on_turso(&Address::parse(&turso.url(), false).unwrap(), "", LONG).unwrap();
    crate::limits::assert_quota_of_one_mib(&store.log("small", 1 << 20));
}

#[test]
fn a_token_is_good_and_then_revoked_on_every_instance() {
    let turso = Turso::start();
    let token = |args: &[&str]| -> Value {
        let flags = ["--json", "--database", &turso.url()];
        let output = binary().arg("token").args(args).args(flags).output().unwrap();
        serde_json::from_str(&stdout(output)).unwrap()
    };
    let instances = [Server::on_turso(&turso), Server::on_turso(&turso)];
    let created = token(&["create", "--space", "it's ours"]);
    assert_eq!(token(&["list"])["tokens"][0]["space"], "it's ours");
    let logs = instances.each_ref().map(|server| server.log(created["token"].as_str().unwrap()));
    push(&*logs[0], None, &[entry(1, "x")]);
    assert_eq!(read_all(&*logs[1]).len(), 1);

    token(&["revoke", created["id"].as_str().unwrap()]);
    for log in logs {
        assert!(matches!(log.read(0, None), Err(LogError::Unauthorized(_))));
    }
}

#[test]
fn the_waiters_of_a_space_share_one_poll() {
    const WAITERS: u64 = 30;
    let turso = Turso::start();
    let server = Server::on_turso(&turso);
    let (log, started) = (server.log(TOKEN), Instant::now());
    thread::scope(|scope| {
        for _ in 0..WAITERS {
            scope.spawn(|| assert_eq!(log.wait(None, LONG), Ok(true)));
        }
        server.await_metric("waybook_waiting_devices", WAITERS);
        thread::sleep(Duration::from_millis(2500));
        let lookups = server.metric("waybook_head_lookups_total");
        let elapsed = started.elapsed().as_secs();
        // A device that talks to Turso directly shares the default space.
        push(&*open(&turso.url(), ""), None, &[entry(1, "news")]);
        let looks_on_arrival = WAITERS * (1 + elapsed / 25);
        assert!(lookups <= looks_on_arrival + elapsed, "{lookups} in {elapsed} s");
    });
}

#[test]
fn waiters_hear_when_the_database_is_gone() {
    let turso = Turso::start();
    let server = Server::on_turso(&turso);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| server.log(TOKEN).wait(None, LONG));
        server.await_metric("waybook_waiting_devices", 1);
        drop(turso);
        assert!(matches!(waiter.join().unwrap(), Err(LogError::Failed(_))));
    });
}
