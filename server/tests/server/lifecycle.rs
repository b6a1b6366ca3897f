//! Starting, stopping, crashing and restoring.

use std::fs;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;

use serde_json::Value;
use tempfile::tempdir;
use waybook_protocol::{Appended, Log, LogError};

use crate::limits::{start_read, until_closed};
use crate::support::{
    LONG, Server, TOKEN, binary, entry, eventually, failure, folder_holds, push, read_all, run,
    stdout,
};

/// Appends two records at a time until the server goes, and counts the acknowledged ones.
fn keep_appending(log: &dyn Log, acknowledged: &AtomicU32) {
    let mut head = None;
    let pair = |first| [entry(first, [1; 3000]), entry(first + 1, [2; 3000])];
    while let Ok(Appended::Accepted(mark)) = log.append(head, &pair(acknowledged.load(SeqCst))) {
        head = Some(mark);
        acknowledged.fetch_add(2, SeqCst);
    }
}

fn await_count(acknowledged: &AtomicU32, at_least: u32) -> u32 {
    eventually(|| Some(acknowledged.load(SeqCst)).filter(|&count| count >= at_least))
}

#[test]
fn a_killed_server_keeps_what_it_acknowledged_and_restarts_on_its_port() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let (log, address, acknowledged) = (server.log(TOKEN), server.address.clone(), 0.into());
    thread::scope(|scope| {
        scope.spawn(|| keep_appending(&*log, &acknowledged));
        await_count(&acknowledged, 100);
        drop(server);
    });

    let _server = Server::start(&mut Server::command("--data", data.path(), &address));
    let (kept, acknowledged) = (read_all(&*log).len() as u32, acknowledged.into_inner());
    assert!([acknowledged, acknowledged + 2].contains(&kept), "{kept} of {acknowledged}");
}

#[test]
fn a_shutdown_releases_waiters_and_finishes_requests() {
    let data = tempdir().unwrap();
    let mut server = Server::on_folder(data.path(), &[]);
    let mut under_way = start_read(&server, "expect: 100-continue\r\n");
    under_way.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| server.log(TOKEN).wait(None, LONG));
        server.await_metric("waybook_waiting_devices", 1);
        server.terminate();
        let stopping = LogError::Unreachable("the server is shutting down".into());
        assert_eq!(waiter.join().unwrap(), Err(stopping));
    });
    under_way.write_all(&[0, 0]).unwrap();
    assert!(until_closed(under_way).starts_with("HTTP/1.1 200"));
    assert!(server.exit_status().success());
    assert!(!data.path().join("waybook.db-wal").exists());
}

#[test]
fn a_backup_taken_during_writes_restores_a_whole_earlier_log() {
    let (data, restored) = (tempdir().unwrap(), tempdir().unwrap());
    let file = restored.path().join("waybook.db");
    let backup = ["backup", file.to_str().unwrap(), "--json"];
    let token = stdout(run(&["token", "create"], data.path()));
    let server = Server::on_folder(data.path(), &[]);
    let (log, acknowledged) = (server.log(&token), 0.into());
    let (before, later_head) = thread::scope(|scope| {
        scope.spawn(|| keep_appending(&*log, &acknowledged));
        let before = await_count(&acknowledged, 20);
        let report: Value = serde_json::from_str(&stdout(run(&backup, data.path()))).unwrap();
        assert_eq!(report["bytes"], file.metadata().unwrap().len());
        await_count(&acknowledged, acknowledged.load(SeqCst) + 4);
        let later_head = log.read(u64::MAX, None).unwrap().head;
        drop(server);
        (before, later_head)
    });
    assert!(failure(run(&backup, data.path()), 1).contains("exists"));

    let server = Server::on_folder(restored.path(), &[]);
    let log = server.log(&token);
    let kept = read_all(&*log).len() as u32;
    assert!(kept >= before && kept.is_multiple_of(2), "{kept} after {before}");
    assert!(!log.read(0, later_head).unwrap().agrees);
}

#[test]
fn a_replaced_body_leaves_the_folder_and_its_room_is_given_back() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let log = server.log(TOKEN);
    let head = push(&*log, None, &[entry(1, "erase me ".repeat(200_000))]);
    assert!(folder_holds(data.path(), "erase me"));
    push(&*log, head, &[entry(1, "tombstone")]);
    assert!(!folder_holds(data.path(), "erase me"));
    let size = || data.path().join("waybook.db").metadata().unwrap().len();
    eventually(|| (size() < 100_000).then_some(()));
}

#[test]
fn a_place_that_cannot_be_used_is_refused_at_the_start() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    let serve = |storage, place: &str| {
        failure(Server::command(storage, place, "127.0.0.1:0").output().unwrap(), 1)
    };
    assert!(serve("--data", file.to_str().unwrap()).contains("cannot write to"));
    assert!(serve("--database", "http://127.0.0.1:1").contains("libsql://"));
    assert!(!serve("--database", "libsql+http://127.0.0.1:1?token=secret").contains("secret"));
    assert!(failure(run(&["token", "list"], folder.path()), 1).contains("check --data"));

    let server = Server::on_folder(folder.path(), &[]);
    let second = Server::command("--data", folder.path(), &server.address).output().unwrap();
    assert!(failure(second, 1).contains("cannot listen on"));
}

#[test]
fn misuse_exits_with_2() {
    for args in [
        "serve",
        "serve --data a --database b",
        "serve --data a --listen 80",
        "serve --data a --rate 0",
        "token",
    ] {
        failure(binary().args(args.split(' ')).output().unwrap(), 2);
    }
}

#[test]
fn logs_can_be_json_and_no_filter_hides_the_address() {
    let data = tempdir().unwrap();
    let mut serve = Server::command("--data", data.path(), "127.0.0.1:0");
    let server = Server::start(serve.args(["--log-format", "json"]).env("WAYBOOK_LOG", "off"));
    let line: Value = serde_json::from_str(&server.stderr()).unwrap();
    assert_eq!(line["message"], format!("listening on http://{}", server.address));
}
