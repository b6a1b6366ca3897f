//! Ingest through the command and the tool, with PDFs read in real child processes.

use std::fs;

use serde_json::json;

use crate::support::{Home, Mcp, fixture};

fn write(home: &Home, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(home.file(name).parent().unwrap()).unwrap();
    fs::write(home.file(name), bytes).unwrap();
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(fixture("ingest").join(name)).unwrap()
}

/// A PDF whose page is drawn by the first of `streams`. Each can draw another as `/X4`, `/X5`…
fn pdf(keys: &str, streams: &[String]) -> String {
    let names: String = (4..4 + streams.len()).map(|id| format!("/X{id} {id} 0 R")).collect();
    let head = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 9 9]>>".to_owned(),
        format!("<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<<{names}>>>>>>"),
    ];
    let form = format!("/Subtype/Form/BBox[0 0 9 9]{keys}");
    let stream =
        |data: &String| format!("<<{form}/Length {}>>stream\n{data}\nendstream", data.len());
    let objects = (1..).zip(head.into_iter().chain(streams.iter().map(stream)));
    let body: String =
        objects.map(|(id, object)| format!("{id} 0 obj\n{object}\nendobj\n")).collect();
    format!("%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n")
}

/// Two bytes that unpack to 2 GiB in five rounds, and an end mark for each round.
fn bomb() -> String {
    pdf(
        &format!("/Filter[/ASCIIHexDecode{}]", "/RunLengthDecode".repeat(5)),
        &["8181 060402008080808080>".into()],
    )
}

/// Each form draws the next ten times, which would take years.
fn endless() -> String {
    pdf("", &Vec::from_iter((5..20).map(|next| format!("/X{next} Do ").repeat(10))))
}

#[test]
fn the_command_stores_a_folder_and_follows_its_edits() {
    let home = Home::new();
    write(&home, "docs/guide.docx", sample("guide.docx"));
    write(
        &home,
        "docs/home.md",
        "# Garden\nWater the roses.\n# Door\nThe spare key is under the pot.",
    );
    let report = home.json(&["ingest", "docs", "--tag", "manual"]);
    assert_eq!((&report["files"], &report["chunks"]["stored"]), (&json!(2), &json!(4)));
    let found = home.run(&["search", "unlocking my house", "--tag", "manual", "--limit", "1"]);
    assert!(found.contains("spare key"), "{found}");

    write(&home, "docs/home.md", "# Garden\nWater the roses.\n# Door\nThe lock is new.");
    assert_eq!(home.json(&["ingest", "docs"])["chunks"]["stored"], 1);
    assert_eq!(home.contents("trashed"), ["# Door\nThe spare key is under the pot."]);
}

#[test]
fn the_command_fails_on_a_bad_file_after_taking_the_rest() {
    let home = Home::without_model();
    write(&home, "docs/a.pdf", sample("encrypted.pdf"));
    write(&home, "docs/b.txt", "Ferries leave at six");
    assert!(home.fail(1, &["ingest", "docs"]).contains("a.pdf: it is encrypted"));
    assert_eq!(home.contents("live"), ["Ferries leave at six"]);
    assert!(home.fail(1, &["ingest", "missing.md"]).contains("missing.md"));
    assert!(home.fail(2, &["ingest", "docs", "--chunk-size", "3"]).contains("--chunk-size"));
}

#[test]
fn bad_pdfs_are_named_and_the_server_lives_on() {
    let (home, whole) = (Home::without_model(), sample("guide.pdf"));
    write(&home, "docs/bomb.pdf", bomb());
    write(&home, "docs/half.pdf", &whole[..whole.len() / 2]);
    write(&home, "docs/scanned.pdf", sample("scanned.pdf"));
    write(&home, "docs/whole.pdf", &whole);
    let mut mcp = home.mcp();
    let reply = mcp.call("memory_ingest", json!({"directory_path": home.file("docs")}));
    assert!(
        reply.contains("\nFiles processed: 1\nChunks processed: 2\nChunks stored: 2"),
        "{reply}"
    );
    for (file, cause) in
        [("bomb", "too large"), ("half", "cut off"), ("scanned", "no text was found")]
    {
        let names_both = |line: &str| line.contains(&format!("{file}.pdf")) && line.contains(cause);
        assert!(reply.lines().any(names_both), "{file}: {reply}");
    }
    let alone = mcp.refused("memory_ingest", json!({"file_path": "docs/scanned.pdf"}));
    assert!(alone.contains("no text was found"), "{alone}");
    let found = mcp.search(json!({"query": "inner basin"}));
    assert_eq!(mcp.memory(&found[0])["metadata"]["page"], 2);
}

#[test]
fn a_pdf_reader_that_loops_ends_with_its_parent() {
    let pdf = endless();
    let request = [&(pdf.len() as u64).to_be_bytes(), pdf.as_bytes()].concat();
    let output = Home::without_model().output_with_input(&["read-pdf"], &request);
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn the_tool_and_its_old_names_take_their_arguments() {
    let home = Home::without_model();
    let long: String = (0..20).map(|number| format!("Buoy {number} is red. ")).collect();
    write(&home, "long.txt", &long);
    for name in ["docs/a.log", "docs/b.log", "docs/c.md", "docs/sub/d.log"] {
        write(&home, name, name);
    }
    let mut mcp = home.mcp();
    let folder = json!({
        "directory_path": "docs", "file_extensions": "[\"log\"]", "recursive": "false", "max_files": "1",
    });
    assert!(
        mcp.call("ingest_directory", folder).contains("Files not reached (raise max_files): 1")
    );
    assert_eq!(home.contents("live"), ["docs/a.log"]);

    let file = json!({
        "file_path": "long.txt", "tags": "sea,marks", "memory_type": "chart",
        "chunk_size": 100, "chunk_overlap": 0,
    });
    mcp.call("ingest_document", file.clone());
    let listed = mcp.json("memory_list", json!({"tags": ["marks"], "memory_type": "chart"}));
    let mut chunks = listed["memories"].as_array().unwrap().clone();
    chunks.sort_by_key(|chunk| chunk["metadata"]["chunk_index"].as_u64());
    let texts: Vec<_> = chunks.iter().map(|chunk| chunk["content"].as_str().unwrap()).collect();
    assert!(texts.len() > 3 && texts.join(" ") == long.trim(), "{texts:?}");
    assert!(mcp.call("memory_ingest", file).contains("Chunks stored: 0"));
    assert!(mcp.refused("memory_ingest", json!({})).contains("file_path, directory_path"));
}

#[test]
fn the_tool_refuses_hidden_paths_key_files_and_every_book() {
    let home = Home::without_model();
    let folder = home.file("");
    let home = home.with("HOME", folder);
    for name in [".ssh/config", "app/.env", "id_rsa", "home/notes.txt"] {
        write(&home, name, "a secret");
    }
    let mut mcp = Mcp::start(&home, &["mcp", "--book", "work"]);
    for path in ["~/.ssh/config", "app/.env", "~/id_rsa", "home/notes.txt"] {
        let reply = mcp.refused("memory_ingest", json!({"file_path": path}));
        assert!(reply.contains("may hold secrets"), "{reply}");
    }
    let reply = mcp.call("memory_ingest", json!({"directory_path": "."}));
    assert!(reply.contains("id_rsa: it holds keys"), "{reply}");
    assert!(mcp.search(json!({"query": "a secret", "mode": "exact"})).is_empty());
}
