//! Imports point down. `docs/architecture.md` gives the same order.

use std::path::Path;

/// Lowest first. A module may name those of earlier layers only.
const LIBRARY: &[&[&str]] = &[
    &["model"],
    &["ambient", "files", "heap", "text"],
    &["lease"],
    &["record", "embed"],
    &["summary"],
    &["store"],
    &["graph", "sync", "ingest"],
    &["search", "transfer"],
    &["consolidate"],
    &["replica"],
];
/// Every layer has these.
const EVERYWHERE: &[&str] = &["error", "limits", "progress", "testing"];

const PROGRAM: &[&[&str]] = &[
    &["extent", "ingest", "peer", "project", "reports", "settings", "transcript"],
    &["backends", "setup"],
    &["doctor", "mcp"],
    &["http"],
    &["cli"],
];

/// The code of a module, without its tests.
fn source(path: &Path) -> String {
    let name = path.file_stem().unwrap().to_string_lossy();
    if ["tests", "test_log", "simulation"].contains(&&*name) {
        return String::new();
    }
    if let Ok(entries) = path.read_dir() {
        return entries.map(|entry| source(&entry.unwrap().path())).collect();
    }
    let code = std::fs::read_to_string(path.with_extension("rs")).unwrap_or_default();
    code.split("#[cfg(test)]\nmod tests {").next().unwrap().into()
}

/// The first segment of every path that starts at the crate's root.
fn named(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split("};").next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|it| it.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        .collect()
}

#[test]
fn no_import_points_up_or_sideways() {
    for (folder, layers) in [("../src", LIBRARY), ("src", PROGRAM)] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        for (height, layer) in layers.iter().enumerate() {
            let allowed = [&layers[..height].concat(), EVERYWHERE].concat();
            for module in *layer {
                let code = source(&folder.join(module));
                assert!(!code.is_empty(), "there is no module {module}");
                let is_module = |name: &&str| name.starts_with(char::is_lowercase);
                for name in named(&code).into_iter().filter(is_module) {
                    assert!(name == *module || allowed.contains(&name), "{module} imports {name}");
                }
                assert!(
                    height == layers.len() - 1 || !named(&code).contains(&"Replica"),
                    "{module}"
                );
            }
        }
    }
}
