//! Devices and servers as real processes.

use serde_json::{Value, json};

use crate::support::{Home, Mcp, Server, TOKEN, WAYBOOK, eventually, files_hold, text};

/// Two devices with one key. The second uses `second_url`, which leads to the same log.
fn devices(first_url: &str, second_url: &str) -> (Home, Home) {
    let (a, b) = (Home::without_model(), Home::without_model());
    a.run(&["sync", "init", first_url, "--token", TOKEN]);
    assert!(
        b.output_with_input(&["sync", "join", "-"], a.run(&["sync", "invite"]).as_bytes())
            .status
            .success()
    );
    b.run(&["sync", "init", second_url, "--token", TOKEN]);
    (a, b)
}

fn finds(mcp: &mut Mcp, word: &str) -> bool {
    !mcp.search(json!({"query": word})).is_empty()
}

fn sync_health(mcp: &mut Mcp) -> Value {
    mcp.json("memory_health", json!({}))["sync"].take()
}

/// Live sync, takeover, outages and erasure, with every process killed on the way.
fn survives_kills(servers: &mut [Server], (a, b): (Home, Home)) {
    let (mut leader, mut there) = (a.mcp(), b.mcp());
    let shared = leader.add("The ferry leaves at six");
    eventually("a write arrives", || finds(&mut there, "ferry"));
    let mut here = a.mcp();
    here.add("Written beside the syncing process: puffin");
    eventually("another process's write arrives", || finds(&mut there, "puffin"));

    (0..20).for_each(|number| drop(leader.add(&format!("Last words {number}"))));
    drop(leader);
    there.add("For the successor: walrus");
    eventually("the other process takes over", || finds(&mut here, "walrus"));

    for (round, server) in servers.iter_mut().enumerate() {
        (0..10).for_each(|number| drop(there.add(&format!("Mid-push {round} {number}"))));
        server.kill();
    }
    here.call("memory_update", json!({"content_hash": shared, "updates": {"add_tags": ["here"]}}));
    there
        .call("memory_update", json!({"content_hash": shared, "updates": {"add_tags": ["there"]}}));
    eventually("the failure shows", || sync_health(&mut here)["state"] == "failing");
    let status = a.json(&["sync", "status"]);
    assert!(
        status["waiting"] != 0
            && status["last_success"].is_string()
            && status["last_error"]["remedy"].is_string()
    );
    assert!(a.fail(1, &["sync"]).contains("cannot be reached"));

    servers.iter_mut().for_each(Server::start);
    eventually("both have everything", || a.exported() == b.exported());
    assert_eq!(
        (here.memory(&shared)["tags"].clone(), a.exported().len()),
        (json!(["here", "there"]), 23 + 10 * servers.len())
    );

    let secret = here.add("The vault code is zebrafish");
    eventually("the secret arrives", || finds(&mut there, "zebrafish"));
    assert!(files_hold(&b.path(), "zebrafish"));
    a.run(&["erase", &secret, "--yes"]);
    assert!(!files_hold(&a.path(), "zebrafish"));
    eventually("the secret leaves the other's files", || !files_hold(&b.path(), "zebrafish"));

    for home in [&a, &b] {
        home.run(&["sync"]);
        assert_eq!(home.json(&["sync", "verify"])["equal"], a.exported().len() + 1);
    }
    eventually("all is well", || sync_health(&mut here)["state"] == "synced");
    assert!(servers.iter().all(|server| !files_hold(server.folder.path(), "ferry")));
    assert!(
        !here.stderr().contains(TOKEN) && !here.call("memory_health", json!({})).contains(TOKEN)
    );
}

#[test]
fn through_our_server() {
    let server = Server::ours();
    let devices = devices(&server.url, &server.url);
    survives_kills(&mut [server], devices);
}

#[test]
fn through_tursos_server() {
    let server = Server::turso();
    let devices = devices(&server.url, &server.url);
    survives_kills(&mut [server], devices);
}

#[test]
fn through_two_instances_of_ours_on_tursos() {
    let turso = Server::turso();
    let [one, other] = [(); 2].map(|()| Server::ours_with(&["--database", &turso.url]));
    let devices = devices(&one.url, &other.url);
    survives_kills(&mut [turso, one, other], devices);
}

#[test]
fn a_command_pushes_before_it_exits_and_a_server_notices_that_sync_was_set_up() {
    let (server, a, b) = (Server::ours(), Home::without_model(), Home::without_model());
    let mut there = b.mcp();
    there.add("From before sync: heron");
    a.run(&["sync", "init", &server.url, "--token", TOKEN]);
    b.run(&["sync", "join", a.run(&["sync", "invite"]).trim()]);
    a.add("From a command: otter");
    eventually("it arrives", || finds(&mut there, "otter"));
    assert_eq!(a.exported(), b.exported());
}

#[test]
fn a_wrong_key_a_bad_token_or_another_spaces_token_reads_and_changes_nothing() {
    let server = Server::ours();
    let (a, _) = devices(&server.url, &server.url);
    a.add("Ours alone");
    let stranger = Home::without_model();
    stranger.add("The stranger's");
    assert!(
        stranger.fail(1, &["sync", "init", &server.url, "--token", TOKEN]).contains("another key")
    );
    let refusal = stranger.fail(1, &["sync", "init", &server.url, "--token", "a-guessed-token"]);
    assert!(refusal.contains("token") && !refusal.contains("a-guessed-token"));
    assert_eq!(stranger.json(&["sync", "status"])["state"], "off");

    let mut create = Server::program();
    let token = create
        .args(["token", "create", "--space", "other", "--data"])
        .arg(server.folder.path())
        .output()
        .unwrap();
    stranger.run(&["sync", "init", &server.url, "--token", text(&token.stdout).trim()]);
    assert_eq!(stranger.contents("live"), ["The stranger's"]);
    assert_eq!(
        (a.json(&["sync"])["pulled"].clone(), a.json(&["sync", "verify"])["equal"].clone()),
        (json!(0), json!(1))
    );
    assert!(a.with("WAYBOOK_TOKEN", "expired").fail(1, &["sync"]).contains("refused the token"));
}

#[test]
fn a_rekey_shuts_out_a_lost_laptop_until_it_joins_again() {
    let server = Server::ours();
    let (a, lost) = devices(&server.url, &server.url);
    let old_invite = a.run(&["sync", "invite"]);
    lost.add("Pushed before the rekey");
    a.run(&["sync", "rekey"]);
    a.add("Written after the rekey");

    lost.add("Written while shut out");
    assert!(lost.fail(1, &["sync"]).contains("join again"));
    assert!(
        lost.json(&["sync", "status"])["last_error"]["remedy"]
            .as_str()
            .unwrap()
            .contains("sync join")
    );
    assert_eq!(lost.contents("live"), ["Pushed before the rekey", "Written while shut out"]);
    let thief = Home::without_model();
    thief.fail(1, &["sync", "join", old_invite.trim()]);
    assert!(thief.exported().is_empty());

    lost.run(&["sync", "join", a.run(&["sync", "invite"]).trim()]);
    a.run(&["sync"]);
    assert_eq!((a.exported().len(), a.exported()), (3, lost.exported()));
}

#[test]
fn leaving_keeps_the_memories_and_forgets_the_secrets() {
    let server = Server::ours();
    let (a, b) = devices(&server.url, &server.url);
    b.add("Shared");
    b.run(&["sync", "leave"]);
    b.add("Kept here");
    a.run(&["sync"]);
    assert_eq!((a.contents("live").len(), b.contents("live").len()), (1, 2));
    assert!(!files_hold(&b.path(), TOKEN) && b.fail(1, &["sync"]).contains("not set up"));
}

#[test]
fn tools_work_while_the_remote_hangs() {
    let mut server = Server::ours();
    let (a, b) = devices(&server.url, &server.url);
    server.kill();
    let silent = std::net::TcpListener::bind(server.url.trim_start_matches("http://")).unwrap();
    let mut mcp = a.mcp();
    let _never_answered = silent.accept().unwrap();
    mcp.add("Stored while the remote hangs");
    b.add("And by a command");
    assert_eq!(
        (sync_health(&mut mcp)["waiting"].clone(), finds(&mut mcp, "hangs")),
        (json!(1), true)
    );
    assert!(mcp.close().success());
}

#[test]
fn a_full_log_is_reported_stops_no_tool_and_takes_an_erasure() {
    let server = Server::ours_with(&["--data", ".", "--quota", "1"]);
    let (a, b) = devices(&server.url, &server.url);
    let mut mcp = a.mcp();
    let first = mcp.add(&"a".repeat(700_000));
    a.run(&["sync"]);
    mcp.add(&"b".repeat(700_000));
    assert!(a.fail(1, &["sync"]).contains("quota"));
    assert!(sync_health(&mut mcp)["last_error"]["remedy"].to_string().contains("quota"));

    a.run(&["erase", &first, "--yes"]);
    b.run(&["sync"]);
    assert_eq!(b.contents("live"), ["b".repeat(700_000)]);
}

#[test]
fn plain_http_beyond_loopback_needs_a_flag() {
    let refusal =
        Home::without_model().fail(1, &["sync", "init", "http://sync.invalid", "--token", TOKEN]);
    assert!(refusal.contains("--allow-http"), "{refusal}");
}

#[test]
fn the_librarys_example_finds_on_one_replica_what_another_stored() {
    let (server, programs) = (Server::ours(), std::path::Path::new(WAYBOOK));
    let mut example = std::process::Command::new(programs.with_file_name("examples/two_devices"));
    let output = example.args([&server.url, TOKEN]).output().unwrap();
    assert!(text(&output.stdout).contains("The ferry leaves at six"), "{}", text(&output.stderr));
}
