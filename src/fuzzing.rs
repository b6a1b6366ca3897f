//! Our parsers as targets for `tests/fuzz`. Each must return for any bytes.

use std::path::Path;

use jiff::tz::TimeZone;

use crate::record::RecordId;
use crate::sync::entry::{self, Content};
use crate::testing::{Device, keys, time};
use crate::{Calendar, Invite, Key, Mode, Search};

type Target = Box<dyn FnMut(&[u8])>;

/// A target, and sound inputs from which to start.
fn target(name: &str) -> (Target, Vec<Vec<u8>>) {
    let texts = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().into()).collect();
    let fixtures = |names: &[&str]| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        names.iter().map(|name| std::fs::read(folder.join(name)).unwrap()).collect()
    };
    match name {
        "time" => {
            let seeds = [
                "between 3 March 2024 and last Friday",
                "what did we do 2 weeks ago in the morning?",
                "2024-03-15T10:00:00.5+02:00",
                "first quarter of 9999",
                "last 99999999999 years",
                "1709251200.25",
                "since christmas",
            ];
            (Box::new(times), texts(&seeds))
        }
        "search" => {
            (searches(), texts(&["auth: OPS-417 Mina's \"src/tide.rs\" NOT", "İ 杭州redis é"]))
        }
        "invite" => (Box::new(invites), fixtures(&["format-1/invite.txt"])),
        "record" => records(),
        "import" => {
            let files = [
                "every-field.jsonl",
                "mcp-memory-service/export.json",
                "memorygraph/export.json",
                "server-memory/memory.jsonl",
            ];
            (imports(), fixtures(&files))
        }
        "chats" => {
            let files = "claude-code.jsonl codex.jsonl codex-paginated.jsonl codex-2025.jsonl gemini.jsonl \
                cursor.jsonl vscode.jsonl copilot-events.jsonl chatgpt.json claude.json";
            let files = Vec::from_iter(files.split(' ').map(|name| format!("chats/{name}")));
            (chats(), fixtures(&Vec::from_iter(files.iter().map(String::as_str))))
        }
        other => panic!("there is no target {other}"),
    }
}

fn times(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let zones = [TimeZone::UTC, TimeZone::posix("EST5EDT,M3.2.0/0,M11.1.0").unwrap()];
    for calendar in zones.map(|zone| Calendar::new(time("2026-03-31T23:30:00Z"), zone)) {
        let instants = [calendar.instant("time", &text), calendar.end_of("time", &text)];
        let windows =
            [calendar.window("time", &text).ok(), calendar.find_window(&text).map(|it| it.0)];
        let ends = windows.into_iter().flatten().flat_map(|it| [it.after, it.before]).flatten();
        for time in instants.into_iter().flatten().chain(ends) {
            assert!(serde_json::to_string(&time).is_ok());
        }
    }
}

/// The first line is a query, and all of the text is a memory that must be found by itself.
fn searches() -> Target {
    let device = Device::new(1);
    Box::new(move |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let terms = crate::model::indexed_terms(&text);
        assert!(crate::model::query_terms(&text).iter().all(|term| terms.contains(term)));
        let stored = device.store(crate::NewMemory::new(&*text)).map(|it| it.memory.key);
        for mode in [Mode::Hybrid, Mode::Exact] {
            let search = Search { mode, ..Search::new(text.lines().next().unwrap_or_default()) };
            for hit in device.search(&search).unwrap().hits {
                assert!(hit.memory.content.get(hit.passage).is_some());
            }
        }
        stored.into_iter().for_each(|key: Key| drop(device.delete(&[key.as_str()]).unwrap()));
    })
}

/// Also with a right checksum, which chance would never find.
fn invites(bytes: &[u8]) {
    let sealed = ['1', '2'].map(|format| Invite::text_of(format, bytes.into()));
    for text in sealed.into_iter().chain([String::from_utf8_lossy(bytes).into()]) {
        if let Ok(invite) = text.parse::<Invite>() {
            assert_eq!(invite.reveal().parse::<Invite>().unwrap(), invite);
        }
    }
}

/// The bytes stand for a sealed entry, and for what one holds: only a device with the key could
/// send those, but a bug on one device must not bring down the others.
fn records() -> (Target, Vec<Vec<u8>>) {
    let device = Device::new(1);
    let [ferry, boat] = ["The ferry leaves at six", "A boat"].map(|text| device.add(text));
    device.edit(&ferry, |update| {
        update.add_tags = ["trip"].iter().collect();
        update.metadata.insert("long".into(), "x".repeat(200).into());
    });
    device.link(&crate::NewLink::new(ferry.as_str(), boat.as_str())).unwrap();
    let (mut seeds, mut ids) = (Vec::new(), Vec::new());
    let collect = |record: crate::record::Record, _| {
        ids.push(record.id);
        seeds.push(entry::encode(&record.encode(), None));
        Ok(())
    };
    device.storage().read(|db| db.for_each_record(collect)).unwrap();
    let keys = keys();
    let receive = move |bytes: &[u8]| {
        assert!(keys.open(ids[0], bytes).is_err());
        for id in [ids[0], RecordId([7; 16])] {
            let Ok(Content::Record(arrival, embedding)) = entry::decode(id, bytes) else { return };
            embedding.iter().for_each(|it| drop(it.centroid()));
            let rolled_back = device.storage().write(|tx| {
                tx.absorb(*arrival).unwrap();
                Err::<(), _>(crate::Error::Cancelled)
            });
            assert!(rolled_back.is_err());
        }
    };
    (Box::new(receive), seeds)
}

fn imports() -> Target {
    let device = Device::new(1);
    Box::new(move |bytes| {
        let file = device.folder.path().join("source");
        std::fs::write(&file, bytes).unwrap();
        let _ = device.import(&file, &());
    })
}

/// Whatever is taken in can be exported, and taken in from there.
fn chats() -> Target {
    let mut device = Device::new(1);
    let mut runs = 0_u32;
    Box::new(move |bytes| {
        runs += 1;
        if runs.is_multiple_of(100) {
            device = Device::new(1);
        }
        let file = device.folder.path().join("chat.jsonl");
        std::fs::write(&file, bytes).unwrap();
        device.import_chats(&crate::ChatImport::new([file]), &()).unwrap();
        device.storage().read(|db| db.for_each_exchange(|it| it.check_limits())).unwrap();
    })
}

#[test]
fn each_target_takes_its_seeds_and_the_hard_inputs_that_are_kept() {
    for name in ["time", "search", "invite", "record", "import", "chats"] {
        let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzzed").join(name);
        let found = Vec::from_iter(found.read_dir().unwrap());
        let (mut run, seeds) = target(name);
        assert!(!seeds.is_empty() && !found.is_empty());
        let inputs = seeds
            .into_iter()
            .chain(found.into_iter().map(|it| std::fs::read(it.unwrap().path()).unwrap()));
        inputs.for_each(|input| run(&input));
    }
}

/// Hands the process over to libFuzzer, which `tests/fuzz` links in.
#[cfg(fuzzing)]
#[test]
#[expect(unsafe_code, reason = "libFuzzer is a C library")]
fn fuzz() {
    use std::cell::RefCell;
    use std::ffi::{CString, c_char, c_int};

    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(
            count: *mut c_int,
            arguments: *mut *const *const c_char,
            run: extern "C" fn(*const u8, usize) -> c_int,
        ) -> c_int;
    }
    thread_local!(static TARGET: RefCell<Target> = RefCell::new(Box::new(|_| {})));
    extern "C" fn run(bytes: *const u8, length: usize) -> c_int {
        // SAFETY: libFuzzer lends that many bytes for the time of the call.
        TARGET.with_borrow_mut(|run| run(unsafe { std::slice::from_raw_parts(bytes, length) }));
        0
    }

    let variable = |name| std::env::var(name).unwrap();
    let (name, flags) = (variable("FUZZ_TARGET"), variable("FUZZ_FLAGS"));
    let (chosen, seeds) = target(&name);
    TARGET.set(chosen);
    let corpus = format!("target/fuzz/{name}");
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("{corpus}/seed-{number}"), seed).unwrap();
    }
    let words = ["fuzz", &corpus].into_iter().chain(flags.split(' '));
    let words: Vec<CString> = words.map(|word| CString::new(word).unwrap()).collect();
    let pointers: Vec<*const c_char> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: The arguments outlive the call, and are as many as is said.
    unsafe { LLVMFuzzerRunDriver(&mut (pointers.len() as c_int), &mut pointers.as_ptr(), run) };
}
