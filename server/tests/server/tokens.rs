//! Who gets in, and to what.

use serde_json::Value;
use tempfile::tempdir;
use waybook_protocol::{Known, LogError, MAX_BODY_BYTES};

use crate::support::{
    LONG, METRICS_TOKEN, Server, TOKEN, entry, failure, folder_holds, push, read_all, run, stdout,
};

#[test]
fn the_server_refuses_to_run_without_a_token() {
    let data = tempdir().unwrap();
    let mut serve = Server::command("--data", data.path(), "127.0.0.1:0");
    let output = serve.env("WAYBOOK_SERVER_TOKEN", " ").output().unwrap();
    assert!(failure(output, 1).contains("WAYBOOK_SERVER_TOKEN"));

    let token = stdout(run(&["token", "create"], data.path()));
    let server = Server::start(&mut serve);
    assert!(server.log(&token).read(0, None).is_ok());
    assert!(server.log("").read(0, None).is_err());
}

#[test]
fn a_short_token_works_with_a_warning() {
    let data = tempdir().unwrap();
    let mut serve = Server::command("--data", data.path(), "127.0.0.1:0");
    let server = Server::start(serve.env("WAYBOOK_SERVER_TOKEN", "sésame"));
    assert!(server.log("sésame").read(0, None).is_ok());
    assert!(server.stderr().contains("WAYBOOK_SERVER_TOKEN is short"));
}

#[test]
fn a_bad_token_reads_and_changes_nothing() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    for token in ["", "wrong", METRICS_TOKEN] {
        let log = server.log(token);
        let large = [entry(1, vec![0; MAX_BODY_BYTES])];
        assert!(matches!(log.read(0, None), Err(LogError::Unauthorized(_))));
        assert!(matches!(log.append(None, &large), Err(LogError::Unauthorized(_))));
        assert!(matches!(log.wait(None, LONG), Err(LogError::Unauthorized(_))));
    }
    assert_eq!(server.log(TOKEN).read(0, None).unwrap().head, None);
}

#[test]
fn tokens_of_one_space_share_a_log_that_no_other_space_sees() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let create =
        |space| server.log(&stdout(run(&["token", "create", "--space", space], data.path())));
    let odd = "x'; DROP TABLE waybook_bodies; --";
    let (first, second, default) = (create(odd), create(odd), create("default"));

    let head = push(&*first, None, &[entry(1, "odd")]);
    let unseen = default.read(0, head).unwrap();
    assert_eq!((unseen.entries, unseen.head, unseen.agrees), (vec![], None, false));
    push(&*server.log(TOKEN), None, &[entry(1, "default")]);
    assert_eq!(read_all(&*second)[0].body, b"odd");
    assert_eq!(read_all(&*default)[0].body, b"default");
}

#[test]
fn a_read_only_token_reads_and_waits_and_is_refused_any_append() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let create = ["token", "create", "--read-only", "--name", "ida"];
    let (reader, writer) = (server.log(&stdout(run(&create, data.path()))), server.log(TOKEN));
    let head = push(&*writer, None, &[entry(1, "news")]);
    assert_eq!((reader.is_read_only(), writer.is_read_only()), (Ok(true), Ok(false)));
    assert_eq!((reader.wait(None, LONG), &*read_all(&*reader)[0].body), (Ok(true), &b"news"[..]));

    let (known, entries) = (Known { after: 1, head, ahead: Vec::new() }, [entry(1, "noise")]);
    for refusal in [reader.append(head, &entries), reader.append_if_known(&known, &entries)] {
        assert!(refusal.unwrap_err().to_string().contains("read-only"));
    }
    assert_eq!(read_all(&*writer)[0].body, b"news");
    assert!(stdout(run(&["token", "list"], data.path())).contains("ida  (read-only)"));
    stdout(run(&["token", "revoke", "ida"], data.path()));
    assert!(matches!(reader.read(0, None), Err(LogError::Unauthorized(_))));
}

#[test]
fn a_token_is_revoked_while_the_server_runs() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    let json = |args: &[&str]| -> Value {
        serde_json::from_str(&stdout(run(&[args, &["--json"]].concat(), data.path()))).unwrap()
    };
    let lost = json(&["token", "create", "--label", "lost laptop"]);
    let kept = json(&["token", "create"]);
    let log = |created: &Value| server.log(created["token"].as_str().unwrap());
    let laptop = log(&lost);
    push(&*laptop, None, &[entry(1, "x")]);

    let id = lost["id"].as_str().unwrap();
    assert_eq!(json(&["token", "revoke", id])["label"], "lost laptop");
    assert!(matches!(laptop.read(0, None), Err(LogError::Unauthorized(_))));
    assert_eq!(read_all(&*log(&kept)).len(), 1);
    let listed = json(&["token", "list"]);
    assert_eq!(listed["tokens"].as_array().unwrap().len(), 1);
    assert_eq!(listed["tokens"][0]["id"], kept["id"]);
    assert!(
        failure(run(&["token", "revoke", id], data.path()), 1).contains("no token has that id")
    );
}

#[test]
fn no_token_is_stored_listed_logged_or_sent_back() {
    let data = tempdir().unwrap();
    let printed = stdout(run(&["token", "create"], data.path()));
    let token = printed.strip_suffix('\n').filter(|line| !line.contains([' ', '\n'])).unwrap();
    let mut serve = Server::command("--data", data.path(), "127.0.0.1:0");
    let server = Server::start(serve.env("WAYBOOK_LOG", "trace"));

    for secret in [token, TOKEN, METRICS_TOKEN] {
        let seen = [
            server.request(&format!("/{secret}"), secret, None).1,
            server.request("/v1/read", secret, Some(secret.into())).1,
            server.request("/metrics", METRICS_TOKEN, None).1,
            stdout(run(&["token", "list"], data.path())),
            failure(run(&["token", "revoke", secret], data.path()), 1),
            server.stderr(),
        ];
        assert!(!seen.concat().contains(secret) && !folder_holds(data.path(), secret));
    }
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let data = tempdir().unwrap();
    failure(run(&["token", "create", "--space", "a\x1b[2J"], data.path()), 2);
    failure(run(&["token", "create", "--space", ""], data.path()), 2);
    stdout(run(&["token", "create", "--label", "Zoë's \u{202e}pc"], data.path()));
    assert!(stdout(run(&["token", "list"], data.path())).ends_with("Zoë's \\u{202e}pc\n"));
}

#[test]
fn metrics_need_their_own_token_and_health_needs_none() {
    let data = tempdir().unwrap();
    let server = Server::on_folder(data.path(), &[]);
    push(&*server.log(TOKEN), None, &[entry(1, "x"), entry(2, "y")]);
    assert_eq!(server.request("/healthz", "", None).0, 200);
    assert_eq!(server.request("/metrics", TOKEN, None).0, 401);
    assert_eq!(server.metric("waybook_appended_entries_total"), 2);
    assert_eq!(
        server.metric(r#"waybook_request_seconds_count{operation="append",status="200"}"#),
        1
    );

    let mut serve = Server::command("--data", data.path(), "127.0.0.1:0");
    let without = Server::start(serve.env_remove("WAYBOOK_METRICS_TOKEN"));
    assert_eq!(without.request("/metrics", "", None).0, 404);
}
