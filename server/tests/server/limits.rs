//! What one device can make the server spend.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use tempfile::tempdir;
use waybook_protocol::{Log, LogError, MAX_BODY_BYTES, wire};

use crate::support::{LONG, Server, TOKEN, entry, eventually, push, read_all, run, stdout};

pub(crate) fn assert_quota_of_one_mib(log: &dyn Log) {
    let large = |record| [entry(record, vec![1; 600 << 10])];
    let head = push(log, None, &large(1));
    assert!(matches!(log.append(head, &large(2)), Err(LogError::QuotaExceeded(_))));
    // Only a record's newest body counts.
    let head = push(log, head, &large(1));
    let head = push(log, head, &[entry(1, "tombstone")]);
    push(log, head, &large(2));
    assert_eq!(read_all(log).len(), 2);
}

fn send(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.set_read_timeout(Some(LONG)).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// The start of a read whose two bytes of body are yet to come.
pub(crate) fn start_read(server: &Server, headers: &str) -> TcpStream {
    send(server, &read_head(headers))
}

fn read_head(headers: &str) -> String {
    format!(
        "POST /v1/read HTTP/1.1\r\n{headers}authorization: Bearer {TOKEN}\r\ncontent-length: 2\r\n\r\n"
    )
}

pub(crate) fn until_closed(mut stream: TcpStream) -> String {
    let mut received = Vec::new();
    stream.read_to_end(&mut received).unwrap();
    String::from_utf8_lossy(&received).into()
}

#[test]
fn each_space_has_its_own_quota() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &["--quota", "1"]);
    let other = stdout(run(&["token", "create", "--space", "other"], data.path()));
    assert_quota_of_one_mib(&*server.log(TOKEN));
    assert_quota_of_one_mib(&*server.log(&other));
}

#[test]
fn a_space_over_its_quota_can_still_shrink() {
    let data = tempdir().unwrap();
    let entries = [entry(1, vec![1; 2 << 20]), entry(2, vec![2; 500])];
    let head = push(&*Server::on_folder(data.path(), &[]).log(TOKEN), None, &entries);
    let server = Server::on_folder(data.path(), &["--quota", "1"]);
    let log = server.log(TOKEN);
    assert!(matches!(log.append(head, &[entry(3, "new")]), Err(LogError::QuotaExceeded(_))));
    push(&*log, head, &[entry(2, "tombstone")]);
}

#[test]
fn a_hasty_token_is_slowed_and_no_other() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &["--rate", "1"]);
    let other = server.log(&stdout(run(&["token", "create"], data.path())));
    let log = server.log(TOKEN);
    let refusal = eventually(|| log.read(0, None).err());
    assert_eq!(refusal, LogError::RateLimited { retry_after: Some(Duration::from_secs(1)) });
    assert!(other.read(0, None).is_ok());
    eventually(|| log.read(0, None).ok());
}

#[test]
fn strangers_are_slowed_without_locking_devices_out() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let device = server.log(&stdout(run(&["token", "create"], data.path())));
    device.read(0, None).unwrap();
    let stranger = server.log("wrong");
    let is_slowed = || matches!(stranger.read(0, None), Err(LogError::RateLimited { .. }));
    assert!((0..5000).any(|_| is_slowed()));
    assert!(device.read(0, None).is_ok() && server.log(TOKEN).read(0, None).is_ok());
}

#[test]
fn the_server_checks_requests_itself() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let post = |path, body| server.request(path, TOKEN, Some(body));
    let append = |entries: &[_]| {
        let request = wire::Append { head: None, entries: entries.into() };
        post(wire::APPEND_PATH, wire::encode(&request).unwrap()).0
    };
    let (status, text) = post(wire::APPEND_PATH, vec![0; wire::MAX_REQUEST_BYTES + 1]);
    assert!(status == 413 && text.contains(&wire::MAX_REQUEST_BYTES.to_string()), "{text}");
    assert_eq!(post(wire::READ_PATH, vec![0; 2000]).0, 413);
    for path in [wire::READ_PATH, wire::APPEND_PATH, wire::WAIT_PATH] {
        assert_eq!(post(path, vec![0, 0xff, 0xff, 0xff, 0xff, 0x0f]).0, 400);
    }
    assert_eq!(append(&[]), 400);
    assert_eq!(append(&[entry(1, vec![0; MAX_BODY_BYTES + 1])]), 400);
    assert_eq!(server.log(TOKEN).read(0, None).unwrap().head, None);
}

#[test]
fn idle_connections_are_closed_but_waiting_ones_are_not() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &["--idle-timeout", "1"]);
    let silent = send(&server, "");
    let answered = send(&server, "GET /healthz HTTP/1.1\r\n\r\n");
    let without_body = start_read(&server, "");
    assert_eq!(server.log(TOKEN).wait(None, Duration::from_secs(2)), Ok(false));
    assert_eq!(until_closed(silent), "");
    assert!(until_closed(answered).starts_with("HTTP/1.1 200"));
    assert!(until_closed(without_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_device_that_stops_reading_is_dropped() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &["--idle-timeout", "1"]);
    push(&*server.log(TOKEN), None, &[entry(1, vec![1; MAX_BODY_BYTES])]);
    // These answers are more than the system's buffers take.
    let _stalled = send(&server, &(read_head("") + "\0\0").repeat(20));
    let reads = r#"waybook_request_seconds_count{operation="read",status="200"}"#;
    eventually(|| (server.metric(reads) > 0).then_some(()));
    server.await_metric("waybook_connections", 1);
    assert!(server.metric(reads) < 20);
}

#[test]
fn connections_past_the_limit_wait_their_turn() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &["--max-connections", "1"]);
    let first = send(&server, "");
    let mut second = send(&server, "GET /healthz HTTP/1.0\r\n\r\n");
    second.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    assert!(second.read(&mut [0]).is_err());
    drop(first);
    second.set_read_timeout(Some(LONG)).unwrap();
    assert!(until_closed(second).ends_with("ok\n"));
}

#[test]
fn the_defaults_let_a_device_move_100_000_records_at_full_speed() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let log = server.log(TOKEN);
    (0..100_000).step_by(1000).fold(None, |head, first| {
        push(&*log, head, &Vec::from_iter((first..first + 1000).map(|n| entry(n, [1; 200]))))
    });
    assert_eq!(read_all(&*log).len(), 100_000);
}
