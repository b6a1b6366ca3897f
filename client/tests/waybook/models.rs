//! Fetching the model, doing without it, and changing it. The hub is a double only where the real
//! one cannot be made to fail.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;

use serde_json::{Map, Value, json};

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

fn request_on(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.take_while(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Answers one request with `head` and an empty object, and returns the request.
fn answer(listener: &TcpListener, head: &str) -> String {
    let mut stream = listener.accept().unwrap().0;
    let request = request_on(&stream);
    write!(stream, "HTTP/1.1 {head}\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{{}}")
        .unwrap();
    request
}

/// Answers the requests for the tokenizer and the network, the latter as `alter` leaves it.
fn serve_model(listener: &TcpListener, alter: impl Fn(&mut Vec<u8>)) {
    for (name, stream) in
        ["tokenizer.json", "onnx/model_quantized.onnx"].into_iter().zip(listener.incoming())
    {
        let (mut stream, mut body) = (stream.unwrap(), model_file(name));
        let request = request_on(&stream);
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
fn a_mirror_without_the_pinned_commit_is_asked_for_main_and_checked_alike() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home_with_hub(&hub);
    let (requests, error) = std::thread::scope(|scope| {
        let pull = scope.spawn(|| home.fail(1, &["model", "pull"]));
        ([answer(&hub, "404 Not Found"), answer(&hub, "200 OK")], pull.join().unwrap())
    });
    assert_eq!(requests.map(|it| it.contains("/resolve/main/tokenizer.json")), [false, true]);
    assert!(error.contains("SHA-256"), "{error}");
}

#[test]
fn another_model_comes_from_one_commit_checked_by_the_hub_which_alone_gets_the_token() {
    let [hub, store] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let home = home_with_hub(&hub).with("HF_TOKEN", "hf_secret").with("WAYBOOK_MODEL", "own/model");
    let (commit, wrong_hash) = ("c".repeat(40), "0".repeat(64));
    let redirect = format!(
        "302 Found\r\nLocation: http://{}/file\r\nX-Linked-Etag: \"{wrong_hash}\"",
        store.local_addr().unwrap()
    );
    let (requests, error) = std::thread::scope(|scope| {
        let pull = scope.spawn(|| home.fail(1, &["model", "pull"]));
        let requests = [
            answer(&hub, &format!("200 OK\r\nX-Repo-Commit: {commit}")),
            answer(&hub, "200 OK"),
            answer(&hub, "404 Not Found"),
            answer(&hub, &redirect),
            answer(&store, "200 OK"),
        ];
        (requests, pull.join().unwrap())
    });
    assert!(requests[0].contains("/own/model/resolve/main/tokenizer.json"), "{requests:?}");
    assert!(requests[1].contains("1_Pooling/config.json"), "{requests:?}");
    assert!(requests[1..4].iter().all(|it| it.contains(&commit)), "{requests:?}");
    assert_eq!(requests.map(|it| it.contains("Bearer hf_secret")), [true, true, true, true, false]);
    assert!(error.contains("SHA-256") && !error.contains("hf_secret"), "{error}");
}

#[test]
fn a_missing_runtime_is_named_and_leaves_keyword_search() {
    let home = Home::new().with("ORT_DYLIB_PATH", "/no/such/library.so");
    assert!(home.fail(1, &["model", "pull"]).contains("ONNX Runtime"));
    home.add(BEAGLE);
    let found = home.json(&["search", "beagle"]);
    assert!(found["keywords_only"].is_string() && found["hits"][0]["memory"]["content"] == BEAGLE);
}

/// A copy of the model in a folder, whose vocabulary is as `alter` leaves it.
fn model_folder(home: &Home, alter: impl FnOnce(&mut Map<String, Value>)) -> PathBuf {
    let (folder, network) = (home.file("model"), model_file("onnx/model_quantized.onnx"));
    let mut tokenizer: Value = serde_json::from_slice(&model_file("tokenizer.json")).unwrap();
    alter(tokenizer["model"]["vocab"].as_object_mut().unwrap());
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    std::fs::write(folder.join("model.onnx"), network).unwrap();
    folder
}

#[test]
fn after_a_change_of_model_vectors_are_redone_and_never_mixed() {
    let home = Home::new();
    home.add(BEAGLE);
    let folder = model_folder(&home, |_| {});
    let home = home.with("WAYBOOK_MODEL", &folder);
    assert_eq!(home.json(&["health"])["unembedded"], 0, "a copy is the same model");

    // With its words shuffled, it gives other vectors of the same width. A documentation string at
    // its end gives it another name.
    model_folder(&home, |vocabulary| {
        let is_word = |id: &&mut Value| (2000..30_000).contains(&id.as_u64().unwrap());
        vocabulary
            .values_mut()
            .filter(is_word)
            .for_each(|id| *id = json!(31_999 - id.as_u64().unwrap()));
    });
    let other = [model_file("onnx/model_quantized.onnx"), b"\x32\x05other".into()].concat();
    std::fs::write(folder.join("model.onnx"), other).unwrap();
    assert_eq!(home.json(&["health"])["unembedded"], 1);
    let mut mcp = home.mcp();
    eventually("it has the new model's vectors", || {
        let reply = mcp.call("memory_search", json!({"query": BEAGLE, "include_debug": true}));
        let is_compared = reply.contains("semantic similarity");
        assert!(!is_compared || reply.contains("semantic similarity 1.00"), "{reply}");
        is_compared
    });
}

#[test]
fn a_text_that_the_model_cannot_take_is_reported_and_holds_up_no_other() {
    let home = Home::without_model();
    let texts = ["Invoices are due on Friday", "A zebra: \u{1f993}", BEAGLE];
    home.import(texts.map(|content| json!({"content": content})));
    let folder = model_folder(&home, |vocabulary| drop(vocabulary.remove("[UNK]")));
    let home = home.with("WAYBOOK_MODEL", folder).with("WAYBOOK_CACHE", cached(""));
    let mut mcp = home.mcp();
    eventually("the text is reported", || mcp.stderr().contains("by keyword"));
    assert!(mcp.stderr().contains(waybook_core::Key::of_content(texts[1]).as_str()));
    eventually("the others are embedded", || home.json(&["health"])["unembedded"] == 1);
    assert!(mcp.call("memory_search", json!({"query": QUESTION, "limit": 1})).contains(BEAGLE));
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
    eventually("it reranks too", || {
        let reply = mcp.call("memory_search", json!({"query": QUESTION, "rerank": true}));
        reply.contains(BEAGLE) && !reply.contains("not reranked")
    });
}

#[test]
fn a_server_does_not_wait_for_the_reranker_to_download() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home_with_hub(&listener);
    std::thread::scope(|scope| {
        scope.spawn(|| serve_model(&listener, |_| {}));
        home.add(BEAGLE);
    });
    let reply = home.mcp().call("memory_search", json!({"query": QUESTION, "rerank": true}));
    assert!(reply.contains(BEAGLE) && reply.contains("still being downloaded"), "{reply}");
}

#[test]
fn a_prepared_model_that_is_damaged_is_made_anew() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home_with_hub(&listener);
    std::thread::spawn(move || serve_model(&listener, |_| {}));
    home.add(BEAGLE);
    let prepared = |name: &str| {
        let folder = home.file("cache/models/Xenova--all-MiniLM-L6-v2").read_dir().unwrap();
        folder.map(|entry| entry.unwrap().path().join(name)).find(|path| path.is_file()).unwrap()
    };
    for name in ["network.onnx", "weights.bin"] {
        let whole = std::fs::read(prepared(name)).unwrap();
        std::fs::write(prepared(name), &whole[..whole.len() / 2]).unwrap();
        for _ in 0..2 {
            let found = home.json(&["search", BEAGLE]);
            assert!(found["hits"][0]["parts"]["similarity"].as_f64() > Some(0.99), "{found}");
        }
        assert_eq!(prepared(name).metadata().unwrap().len(), whole.len() as u64);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_server_lets_go_of_the_model_and_then_answers_with_what_came_meanwhile() {
    let home = Home::new();
    home.add("Invoices are due on Friday");
    let mut mcp = home.mcp();
    let maps = format!("/proc/{}/maps", mcp.process.0.id());
    let has_model = || std::fs::read_to_string(&maps).unwrap().contains("weights.bin");
    eventually("the prepared model is in use", || {
        !mcp.search(json!({"query": format!("bills {:?}", std::time::Instant::now())})).is_empty()
            && has_model()
    });
    eventually("the model is let go", || !has_model());
    let beagle = home.add(BEAGLE);
    assert_eq!(mcp.search(json!({"query": QUESTION, "mode": "semantic"}))[0], beagle);
}

#[test]
fn a_search_does_not_wait_for_missing_vectors_and_says_how_many_there_are() {
    let notes = |count| (0..count).map(|number| json!({"content": format!("Note n{number}")}));
    let (home, embedded) = (Home::without_model(), Home::new());
    home.import(notes(300));
    embedded.import(notes(1));

    // While another process has the turn to embed, the vectors never come.
    let names = embedded.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let name = names.into_iter().find(|it| it.to_string_lossy().starts_with("embed-")).unwrap();
    let turn = std::fs::File::create(home.path().join(&name)).unwrap();
    turn.lock().unwrap();
    let signature = home.path().join(name).with_extension("holder");
    let renew = move || std::fs::write(&signature, "").is_ok();
    renew();
    // It ends with the home.
    std::thread::spawn(move || {
        while renew() {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
    });
    let home = home.with("WAYBOOK_MODEL", "").with("WAYBOOK_CACHE", cached(""));
    let mut mcp = home.mcp();
    let mut search = || mcp.call("memory_search", json!({"query": "n77"}));
    let reply = search();
    assert!(reply.contains("Note n77\n") && reply.contains("300 memories are still"), "{reply}");

    drop(turn);
    eventually("the vectors follow", || !search().contains("still being embedded"));
}

#[test]
fn searches_at_once_go_by_meaning_after_the_models_files_are_gone() {
    let home = Home::new();
    home.add(BEAGLE);
    let folder = model_folder(&home, |_| {});
    let home = home.with("WAYBOOK_MODEL", &folder);
    let mut mcp = home.mcp();
    mcp.search(json!({"query": "pets"}));
    std::fs::remove_dir_all(folder).unwrap();
    for number in 0..20 {
        let arguments = json!({"query": format!("pet number {number} with travel nausea")});
        mcp.begin("tools/call", json!({"name": "memory_search", "arguments": arguments}));
    }
    for reply in (0..20).map(|_| mcp.receive().to_string()) {
        assert!(reply.contains(BEAGLE) && !reply.contains("keyword only"), "{reply}");
    }
}
