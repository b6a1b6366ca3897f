//! What Turso Cloud, sqld, proxies and broken servers do, and Turso's test server does not.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};
use waybook_protocol::{Address, Entry, LogError, Page, RecordId, connect, wire};

use crate::double::{Double, Request, TOKEN, response};
use crate::{entry, mark};

const TURSO: &str = "libsql+http";
const OURS: &str = "http";
const OUR_TYPE: &str = "content-type: application/vnd.waybook\r\n";

/// Answers as sqld does: no rows, a baton unless the stream was closed, and `error` at one step.
fn like_sqld(request: &Request, error: Option<(usize, &Value)>) -> Vec<u8> {
    let requests = request.json["requests"].as_array().unwrap();
    let results = Value::from_iter(requests.iter().map(|request| {
        let Some(steps) = request["batch"]["steps"].as_array() else {
            return json!({ "type": "ok", "response": { "type": "close" } });
        };
        let ran = |step| error.is_none_or(|(failed, _)| step < failed);
        let results = (0..steps.len()).map(|step| ran(step).then(|| json!({ "rows": [] })));
        let errors = (0..steps.len()).map(|step| Some(error.filter(|e| e.0 == step)?.1.clone()));
        let result = json!({
            "step_results": Value::from_iter(results),
            "step_errors": Value::from_iter(errors),
        });
        json!({ "type": "ok", "response": { "type": "batch", "result": result } })
    }));
    let baton = (requests.last().unwrap()["type"] != "close").then_some("baton-1");
    response(200, "", json!({ "baton": baton, "base_url": null, "results": results }).to_string())
}

fn append_error(double: &Double, scheme: &str) -> LogError {
    double.log(scheme, TOKEN).append(None, &[entry(1)]).unwrap_err()
}

fn read_error(scheme: &str, response: Vec<u8>) -> LogError {
    Double::always(response).log(scheme, TOKEN).read(0, None).unwrap_err()
}

#[test]
fn every_stream_is_closed_once_the_server_has_shown_a_baton() {
    let double = Double::start(|request| like_sqld(request, None));
    let log = double.log(TURSO, TOKEN);
    log.read(0, None).unwrap();
    log.read(0, None).unwrap();

    let outline = |Request { json, .. }: &Request| {
        let kinds = json["requests"].as_array().unwrap().iter().map(|one| one["type"].clone());
        json!([json["baton"], Value::from_iter(kinds)])
    };
    assert_eq!(
        Value::from_iter(double.requests().iter().map(outline)),
        json!([[null, ["batch"]], ["baton-1", ["close"]], [null, ["batch", "close"]]])
    );
}

#[test]
fn an_idle_poll_is_one_statement() {
    let double = Double::start(|request| like_sqld(request, None));
    assert_eq!(double.log(TURSO, TOKEN).wait(None, Duration::ZERO), Ok(false));
    let steps = &double.requests()[0].json["requests"][0]["batch"]["steps"];
    assert_eq!(steps.as_array().unwrap().len(), 1);
}

#[test]
fn an_error_inside_a_200_is_explained_at_any_step() {
    let blocked = "Operation was blocked: SQL write operations are forbidden";
    let read_only = format!("{blocked} (current session doesn't have write permission)");
    // An append of one entry has BEGIN at step 0, and COMMIT at step 8.
    for (step, code, message, expected) in [
        (0, "BLOCKED", blocked, LogError::QuotaExceeded as fn(_) -> _),
        (2, "BLOCKED", &read_only, LogError::Unauthorized),
        (6, "SQLITE_FULL", "database or disk is full", LogError::Failed),
        (8, "TRANSACTION_TIMEOUT", "Transaction timed out", LogError::Unreachable),
        (8, "SQLITE_IOERR", "disk I/O error", LogError::Failed),
    ] {
        let error = json!({ "code": code, "message": message });
        let double = Double::start(move |request| like_sqld(request, Some((step, &error))));
        assert_eq!(append_error(&double, TURSO), expected(message.into()));
    }

    let error = json!({ "code": "RESPONSE_TOO_LARGE", "message": "Response is too large" });
    let body = json!({ "results": [{ "type": "error", "error": error }] }).to_string();
    let expected = LogError::Failed("Response is too large".into());
    assert_eq!(read_error(TURSO, response(200, "", body)), expected);
}

#[test]
fn a_token_is_read_only_if_turso_takes_its_read_and_not_its_write() {
    let message = "Operation was blocked: SQL write operations are forbidden (current session \
                   doesn't have write permission)";
    let error = json!({ "code": "BLOCKED", "message": message });
    let reader = Double::start(move |request| {
        like_sqld(request, request.json.to_string().contains("UPDATE").then_some((0, &error)))
    });
    assert_eq!(reader.log(TURSO, TOKEN).is_read_only(), Ok(true));
    let writer = Double::start(|request| like_sqld(request, None));
    assert_eq!(writer.log(TURSO, TOKEN).is_read_only(), Ok(false));
    let revoked = Double::always(response(401, "", "why"));
    assert!(matches!(revoked.log(TURSO, TOKEN).is_read_only(), Err(LogError::Unauthorized(_))));
}

#[test]
fn each_status_of_turso_cloud_has_its_meaning() {
    for (status, body, expected) in [
        (400, r#"{"error":"why"}"#, LogError::Refused as fn(_) -> _),
        (400, r#"{"message":"why","code":"STREAM_EXPIRED"}"#, LogError::Unreachable),
        (401, r#"{"error":"why"}"#, LogError::Unauthorized),
        (403, r#"{"error":"why","code":"BLOCKED"}"#, LogError::QuotaExceeded),
        (404, "why", LogError::NotFound),
        (408, "why", LogError::Unreachable),
        (500, "why", LogError::Failed),
        (503, "why", LogError::Unreachable),
    ] {
        assert_eq!(read_error(TURSO, response(status, "", body)), expected("why".into()));
    }
    assert_eq!(
        read_error(TURSO, response(429, "retry-after: 7\r\n", "")),
        LogError::RateLimited { retry_after: Some(Duration::from_secs(7)) }
    );
}

#[test]
fn an_append_that_may_have_committed_is_not_sent_again() {
    for scheme in [TURSO, OURS] {
        let double = Double::always(response(500, "", "after the commit"));
        assert!(matches!(append_error(&double, scheme), LogError::Failed(_)));
        assert_eq!(double.requests().len(), 1);
    }
}

#[test]
fn an_append_is_not_accepted_without_its_commit() {
    let double = Double::start(|request| like_sqld(request, Some((8, &Value::Null))));
    assert!(matches!(append_error(&double, TURSO), LogError::Failed(_)));
}

#[test]
fn remote_text_is_shortened_and_holds_no_token_or_control_character() {
    let body = format!("bad\n\x1b[2Jtoken {TOKEN} {}", "é".repeat(5000));
    for scheme in [TURSO, OURS] {
        let text = read_error(scheme, response(401, "", &body)).to_string();
        assert!(text.contains("bad [2Jtoken [token] éé") && text.chars().count() < 250, "{text}");
    }
}

#[test]
fn a_token_is_sent_as_a_bearer_unless_it_is_empty() {
    let double = Double::always(response(401, "", ""));
    for token in [TOKEN, ""] {
        assert!(double.log(OURS, token).read(0, None).is_err());
    }
    let requests = double.requests();
    assert!(requests[0].head.contains(&format!("authorization: bearer {TOKEN}\r\n")));
    assert!(!requests[1].head.contains("authorization"));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Double::always(response(200, "", ""));
    let location = format!("location: http://{}/\r\n", elsewhere.address);
    assert!(matches!(read_error(OURS, response(307, &location, "")), LogError::NotFound(_)));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_answer_that_is_cut_short_oversized_or_foreign_is_an_error() {
    for scheme in [TURSO, OURS] {
        let mut cut_short = response(200, OUR_TYPE, [0; 100]);
        cut_short.pop();
        assert!(matches!(read_error(scheme, cut_short), LogError::Unreachable(_)));
        let oversized = read_error(scheme, response(200, OUR_TYPE, vec![0; 9 << 20]));
        assert_eq!(oversized, LogError::Failed("its answer is too large".into()));
        assert!(matches!(read_error(scheme, response(200, OUR_TYPE, "?")), LogError::Failed(_)));
    }
    assert!(matches!(read_error(OURS, response(200, "", "<html>")), LogError::NotFound(_)));
}

#[test]
fn a_page_that_would_mislead_the_reader_is_an_error() {
    for positions in [[0, 1], [2, 1], [1, 1], [2, 3]] {
        let at = |position| Entry { position, record: RecordId([7; 16]), body: vec![] };
        let page = Page { entries: positions.map(at).into(), head: Some(mark(2)), agrees: true };
        let answer = response(200, OUR_TYPE, wire::encode(&page).unwrap());
        assert!(matches!(read_error(OURS, answer), LogError::Failed(_)));
    }
}

#[test]
fn a_silent_remote_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for scheme in [TURSO, OURS] {
        let url = format!("{scheme}://{}", silent.local_addr().unwrap());
        let brief = Duration::from_millis(100);
        let log = connect(&Address::parse(&url, false).unwrap(), TOKEN, brief).unwrap();
        assert!(matches!(log.read(0, None), Err(LogError::Unreachable(_))));
        assert!(matches!(log.wait(None, brief), Err(LogError::Unreachable(_))));
    }
}
