//! Fetching the model, doing without it, and changing it. The hub is a double only where the real
//! one cannot be made to fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Home, eventually, required_variable};

const BEAGLE: &str = "Our beagle gets sick in cars";
const QUESTION: &str = "which pet has travel nausea?";

fn cached(path: &str) -> PathBuf {
    drop(Home::new());
    required_variable("WAYBOOK_CACHE").join(path)
}

fn model_file(name: &str) -> Vec<u8> {
    std::fs::read(cached("models/Xenova--all-MiniLM-L6-v2").join(name)).unwrap()
}

/// A home with an empty cache and the real runtime, whose hub is `listener`.
fn home_with_hub(listener: &TcpListener) -> Home {
    let runtime = cached("onnxruntime-1.23.2")
        .join(format!("libonnxruntime{}", std::env::consts::DLL_SUFFIX));
    let home =
        Home::new().with("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    let cache = home.file("cache");
    home.with("WAYBOOK_CACHE", cache).with("ORT_DYLIB_PATH", runtime).with("NO_PROXY", "127.0.0.1")
}

/// Answers the requests for the tokenizer and the network, the latter as `alter` leaves it.
fn serve_model(listener: &TcpListener, alter: impl Fn(&mut Vec<u8>)) {
    for (name, stream) in
        ["tokenizer.json", "onnx/model_quantized.onnx"].into_iter().zip(listener.incoming())
    {
        let (mut stream, mut body) = (stream.unwrap(), model_file(name));
        let request: String = BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|it| !it.is_empty())
            .collect();
        assert!(request.contains(name), "{request}");
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )
        .unwrap();
        if name.ends_with("onnx") {
            alter(&mut body);
        }
        stream.write_all(&body).unwrap();
    }
}

#[test]
fn while_the_model_downloads_keywords_work_and_vectors_follow() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home_with_hub(&hub);
    let mut mcp = home.mcp();
    assert!(mcp.call("memory_store", json!({"content": BEAGLE})).contains("keyword only"));
    let reply = mcp.call("memory_search", json!({"query": "beagle"}));
    assert!(reply.contains(BEAGLE) && reply.contains("keyword only"), "{reply}");
    assert_eq!(mcp.json("memory_health", json!({}))["validation"]["status"], "degraded");

    serve_model(&hub, |_| {});
    eventually("it is found by meaning", || mcp.search(json!({"query": QUESTION})).len() == 1);
}

#[test]
fn a_download_that_is_altered_or_cut_short_never_lands() {
    for alter in [|body: &mut Vec<u8>| body[1000] ^= 1, |body: &mut Vec<u8>| body.truncate(1000)] {
        let hub = TcpListener::bind("127.0.0.1:0").unwrap();
        let home = home_with_hub(&hub);
        let error = std::thread::scope(|scope| {
            scope.spawn(|| serve_model(&hub, alter));
            home.fail(1, &["model", "pull"])
        });
        assert!(error.contains("cannot download model_quantized.onnx"), "{error}");
        assert_eq!(
            home.file("cache/models/Xenova--all-MiniLM-L6-v2/onnx").read_dir().unwrap().count(),
            0
        );
    }
}

#[test]
fn a_missing_runtime_is_named_and_leaves_keyword_search() {
    let home = Home::new().with("ORT_DYLIB_PATH", "/no/such/library.so");
    assert!(home.fail(1, &["model", "pull"]).contains("ONNX Runtime"));
    home.add(BEAGLE);
    let found = home.json(&["search", "beagle"]);
    assert!(found["keywords_only"].is_string() && found["hits"][0]["memory"]["content"] == BEAGLE);
}

#[test]
fn after_a_change_of_model_vectors_are_redone_and_never_mixed() {
    let home = Home::new();
    home.add(BEAGLE);
    let folder = home.file("model");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("tokenizer.json"), model_file("tokenizer.json")).unwrap();
    std::fs::write(folder.join("model.onnx"), model_file("onnx/model_quantized.onnx")).unwrap();
    let home = home.with("WAYBOOK_MODEL", &folder);
    assert_eq!(home.json(&["health"])["unembedded"], 0, "a copy is the same model");

    // A documentation string at its end makes it another model, of the same width.
    let other = [model_file("onnx/model_quantized.onnx"), b"\x32\x05other".into()].concat();
    std::fs::write(folder.join("model.onnx"), other).unwrap();
    assert_eq!(home.json(&["health"])["unembedded"], 1);
    let mut mcp = home.mcp();
    eventually("it is found by meaning", || mcp.search(json!({"query": QUESTION})).len() == 1);
    assert_eq!(mcp.json("memory_stats", json!({}))["storage_cache"]["size"], 1);
}

#[cfg(feature = "builtin-engine")]
#[test]
fn without_pip_the_builtin_engine_finds_by_meaning_what_either_engine_embedded() {
    let home = Home::new().with_user();
    home.add(BEAGLE);
    let home = home.with("WAYBOOK_CACHE", cached("without-pip")).with("PATH", "");
    let mut mcp = home.mcp();
    eventually("the model is there", || {
        mcp.json("memory_health", json!({}))["validation"]["status"] == "healthy"
    });
    mcp.add("Invoices are due on Friday");
    for (query, found) in [(QUESTION, BEAGLE), ("when must bills be paid?", "Invoices")] {
        let reply = mcp.call("memory_search", json!({"query": query, "limit": 1}));
        assert!(reply.contains(found) && !reply.contains("keyword only"), "{reply}");
    }
    let same = home.json(&["search", BEAGLE]);
    assert!(same["hits"][0]["parts"]["similarity"].as_f64().unwrap() > 0.98, "{same}");
    assert!(home.run(&["doctor"]).contains("built-in engine"));
}

#[test]
fn a_large_store_without_vectors_answers_at_once_and_says_how() {
    let home = Home::without_model();
    home.import((0..20_000).map(|number| json!({"content": format!("Note n{number}")})));
    let mut mcp = home.mcp();
    let reply = mcp.call("memory_search", json!({"query": "n777"}));
    assert!(reply.contains("Note n777") && reply.contains("keyword only"), "{reply}");

    let home = home.with("WAYBOOK_MODEL", "").with("WAYBOOK_CACHE", cached(""));
    let reply = home.mcp().call("memory_search", json!({"query": "n777"}));
    assert!(reply.contains("Note n777") && reply.contains("still being embedded"), "{reply}");
}
