//! Imports point down, and form no circle. `docs/architecture.md` gives the same order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Lowest first. A module may name those of earlier layers only.
const LIBRARY: &[&[&str]] = &[
    &["key"],
    &["error"],
    &["model", "progress"],
    &["ambient", "files", "heap", "idle", "json", "text", "threads"],
    &["lease"],
    &["record", "embed"],
    &["summary"],
    &["store"],
    &["graph", "sync", "ingest"],
    &["chats", "search", "transfer"],
    &["consolidate"],
    &["replica"],
];

const PROGRAM: &[&[&str]] = &[
    &["extent", "hints", "project", "variables"],
    &["histories"],
    &["form", "settings"],
    &["hook"],
    &["ops", "setup"],
    &["keys", "reports"],
    &["peer"],
    &["doctor", "mcp"],
    &["http"],
    &["cli"],
];

const TEST_CODE: [&str; 5] = ["fuzzing", "simulation", "test_log", "testing", "tests"];

/// A module or an item, from the crate's root.
type Name = Vec<String>;

/// The code of each module, without its tests and comments.
struct Crate(BTreeMap<Name, String>);

impl Crate {
    fn read(folder: &str) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), Name::new());
        modules
    }

    fn add(&mut self, path: &Path, name: Name) {
        for path in path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()) {
            match &*path.file_stem().unwrap().to_string_lossy() {
                "lib" | "main" | "mod" => self.add(&path, name.clone()),
                stem if TEST_CODE.contains(&stem) => {}
                stem => self.add(&path, [&name[..], &[stem.into()]].concat()),
            }
        }
        if path.extension().is_some_and(|it| it == "rs") {
            let code = std::fs::read_to_string(path).unwrap();
            let lines = code.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            self.0.insert(name, lines.filter(|line| !line.trim().starts_with("//")).collect());
        }
    }

    /// Each module with every path in it that stays within the crate.
    fn paths(&self) -> BTreeMap<&Name, Vec<Name>> {
        let pattern = Regex::new(r"(\w+(?:::\w+)*)::(?:\{([^}]*)\}|(\w+))").unwrap();
        let paths_in = |module: &Name, code: &str| {
            let spelled = pattern.captures_iter(code).flat_map(|found| {
                let ends = found.get(2).or(found.get(3)).unwrap().as_str().split(',');
                let ends = ends.filter_map(|end| end.split_whitespace().next());
                Vec::from_iter(ends.map(|end| format!("{}::{end}", &found[1])))
            });
            spelled.filter_map(|path| self.absolute(module, &path)).collect()
        };
        self.0.iter().map(|(module, code)| (module, paths_in(module, code))).collect()
    }

    fn absolute(&self, module: &Name, path: &str) -> Option<Name> {
        let mut name = module.clone();
        for (place, segment) in path.split("::").enumerate() {
            match segment {
                "crate" => name.clear(),
                "super" => drop(name.pop()),
                "self" => {}
                _ => name.push(segment.into()),
            }
            if place == 0 && !self.0.contains_key(&name) {
                return None;
            }
        }
        Some(name)
    }

    /// Which module uses something that is defined in which, however it is exported again.
    fn imports(&self) -> BTreeSet<(Name, Name)> {
        let paths = self.paths();
        let home = |path: &Name| {
            let mut path = path;
            loop {
                let depth = (0..=path.len()).rfind(|&it| self.0.contains_key(&path[..it])).unwrap();
                let mut known = paths[&path[..depth].to_vec()].iter();
                match known.find(|it| depth < path.len() && it.last() == path.get(depth)) {
                    Some(source) if source[..source.len() - 1] != path[..depth] => path = source,
                    _ => return path[..depth].to_vec(),
                }
            }
        };
        let uses = paths.iter().flat_map(|(&user, all)| all.iter().map(move |it| (user, it)));
        uses.map(|(user, path)| (user.clone(), home(path))).collect()
    }

    /// The imports between two parts of one module. A module and its own parts count as one.
    fn between_siblings(&self) -> BTreeSet<(Name, Name)> {
        let parted = |(user, used): (Name, Name)| {
            let depth = user.iter().zip(&used).position(|(a, b)| a != b)?;
            Some((user[..=depth].to_vec(), used[..=depth].to_vec()))
        };
        self.imports().into_iter().filter_map(parted).collect()
    }

    fn circles(&self) -> Vec<String> {
        let mut left = self.between_siblings();
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = left.iter().cloned().unzip();
            let count = left.len();
            left.retain(|(from, to)| used.contains(from) && users.contains(to));
            if left.len() == count {
                let describe = |(a, b): &(Name, Name)| format!("{} > {}", a.join("/"), b.join("/"));
                return left.iter().map(describe).collect();
            }
        }
    }
}

#[test]
fn no_import_points_up_or_sideways() {
    for (folder, layers) in [("../src", LIBRARY), ("src", PROGRAM)] {
        let height = |module: &str| {
            let found = layers.iter().position(|layer| layer.contains(&module));
            found.unwrap_or_else(|| panic!("{module} is in no layer"))
        };
        for (user, used) in Crate::read(folder).between_siblings() {
            if let ([user], [used]) = (&user[..], &used[..]) {
                assert!(height(used) < height(user), "{user} imports {used}");
            }
        }
    }
}

#[test]
fn imports_form_no_circle_at_any_depth() {
    let folders = ["src", "../src", "../protocol/src", "../server/src", "../sql/src"];
    let circles = folders.map(|folder| Crate::read(folder).circles()).concat();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_through_a_parent_is_found() {
    let modules = [
        ("", ""),
        ("a", "use b::B; use c::{C, D};"),
        ("a b", "use super::D;"),
        ("a c", "fn f() { crate::a::B::new() }"),
    ];
    let module = |(name, code): (&str, &str)| {
        (name.split_whitespace().map(Into::into).collect(), code.into())
    };
    assert_eq!(Crate(modules.map(module).into()).circles(), ["a/b > a/c", "a/c > a/b"]);
}

#[test]
fn servers_reach_a_book_only_through_operations() {
    let program = Crate::read("src");
    for (module, code) in &program.0 {
        if module.first().is_some_and(|it| it == "mcp" || it == "http") {
            assert!(!code.contains("Replica") && !code.contains("whole_book"), "{module:?}");
        }
    }
    for (module, paths) in program.paths().iter().filter(|it| it.0.starts_with(&["http".into()])) {
        for path in paths.iter().filter(|path| path[0] == "mcp") {
            assert_eq!(path[1..], ["Server"], "{module:?}");
        }
    }
}
