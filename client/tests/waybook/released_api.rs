//! The library's released API, as a program that uses all of it. It passes by compiling. A release
//! adds to it, and nothing is ever changed or taken out.
#![allow(dead_code, clippy::type_complexity, reason = "it is compiled, not run")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde::de::DeserializeOwned;
use waybook_core::*;

macro_rules! traits {
    ($([$($type:ty),+]: [$($bounds:tt)+])+) => {$(const _: () = {
        const fn has<T: $($bounds)+>() {}
        $(has::<$type>();)+
    };)+};
}

macro_rules! fields {
    ($($type:ty { $($name:ident: $field:ty),+ })+) => {
        $($(const _: fn($type) -> $field = |it| it.$name;)+)+
    };
}

traits! {
    [Backend]: [Clone + Display + Debug + Send + Sync]
    [Background]: [Send + Sync]
    [BoltLogin]: [Clone + Default + Send + Sync]
    [Brief, CleanupReport, Consolidation, Erased, Found, ImportReport, Integrity, MigrationReport,
        QualityReport, Validation, Versions]: [Clone + Debug + Default + Serialize + Send + Sync]
    [Calendar, Ingest, ModelOptions, ModelTrial, PdfWorker, Search, Unlink]: [Clone + Debug + Send +
        Sync]
    [Changes, Subgraph]: [Clone + Debug + Default + PartialEq + Serialize + Send + Sync]
    [ChunkCounts, Counts, Mode, SyncReport, Undone, Verification]: [Copy + Debug + Default + Eq +
        Serialize + Send + Sync]
    [Conflict, ConsolidationStatus, Health, Hit, NearDuplicate, Overview, Page, Quality, Similar,
        Stored]: [Clone + Debug + Serialize + Send + Sync]
    [Error]: [std::error::Error + Send + Sync]
    [ExportFormat, TagMatch, TimeWindow]: [Copy + Debug + Default + Eq + Send + Sync]
    [FileNote]: [Clone + Debug + Eq + Serialize + Display + Send + Sync]
    [Filter, Viewpoint]: [Clone + Debug + Default + Eq + Send + Sync]
    [Group, Job, Merge, Rejection]: [Clone + Debug + Eq + Serialize + Send + Sync]
    [Guard, ImportOptions, Listing, NewLink, NewMemory, Work]: [Clone + Debug + Default + Send +
        Sync]
    [Horizon]: [Copy + Debug + Ord + Serialize + DeserializeOwned + Display + FromStr + Send + Sync]
    [IngestReport]: [Clone + Debug + Default + Eq + Serialize + Send + Sync]
    [Invite]: [Clone + Debug + Eq + FromStr + Send + Sync]
    [Key]: [Clone + Debug + Ord + Hash + Serialize + DeserializeOwned + Display + Send + Sync]
    [Link, Memory]: [Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync]
    [MigrationOptions]: [Copy + Debug + Default + Send + Sync]
    [Node, SyncStatus]: [Clone + Debug + PartialEq + Serialize + Send + Sync]
    [Options, Replica]: [Clone + Send + Sync]
    [Rating]: [Clone + Debug + Ord + Serialize + DeserializeOwned + Send + Sync]
    [Retention]: [Copy + Debug + Eq + Default + Send + Sync]
    [RunRecord, SyncFailure]: [Clone + Debug + Eq + Serialize + DeserializeOwned + Send + Sync]
    [Schedule, Totals]: [Copy + Debug + Default + Eq + Serialize + DeserializeOwned + Send + Sync]
    [ScoreParts]: [Copy + Debug + Default + PartialEq + Serialize + Send + Sync]
    [State]: [Copy + Debug + Eq + Serialize + DeserializeOwned + Send + Sync]
    [Statistics]: [Copy + Debug + Default + Serialize + Send + Sync]
    [Tags]: [Clone + Debug + Default + Eq + From<[&'static str; 2]> + FromIterator<String> + Send +
        Sync]
    [Time]: [Copy + Default + Ord + Hash + From<Timestamp> + Into<Timestamp> + Display + Debug +
        Serialize + DeserializeOwned + Send + Sync]
    [Update]: [Clone + Debug + Default + PartialEq + Send + Sync]
    [ValidationDetails]: [Copy + Debug + Serialize + Default + Send + Sync]
    [Verdict]: [Copy + Debug + Ord + Serialize + DeserializeOwned + Send + Sync]
}

fields! {
    BoltLogin { user: Option<String>, password: Option<String>, database: Option<String> }
    Brief { project: Option<String>, pinned: Vec<Memory>, decisions: Vec<Memory>,
        recent: Vec<Memory> }
    Changes { created: Vec<Link>, invalidated: Vec<Link> }
    ChunkCounts { processed: usize, stored: usize, unchanged: usize, left_deleted: usize,
        removed: usize }
    CleanupReport { dry_run: bool, merges: Vec<Merge>, near_duplicates: Vec<NearDuplicate> }
    Conflict { original: Memory, rivals: Vec<Memory> }
    Consolidation { run: Option<Time>, dry_run: bool, horizon: Option<Horizon>, groups: Vec<Group>,
        totals: Totals, without_vectors: Option<String> }
    ConsolidationStatus { counts: Counts, summaries: usize, schedule: Schedule, jobs: Vec<Job>,
        runs: Vec<RunRecord> }
    Counts { memories: usize, archived: usize, superseded: usize, trashed: usize, links: usize }
    Erased { memories: usize, related: usize, links: usize, backups: Vec<PathBuf> }
    FileNote { file: String, note: String }
    Filter { tags: Tags, tag_match: TagMatch, memory_type: Option<String>, project: Option<String>,
        store: Option<String>, agent_id: Option<String>, created: TimeWindow,
        unused_since: Option<Time> }
    Found { hits: Vec<Hit>, keywords_only: Option<String>, unembedded: usize,
        not_reranked: Option<String>, is_weak: bool }
    Group { kind: &'static str, month: Option<String>, project: Option<String>, sources: usize,
        summary: Key }
    Guard { checkout: Option<PathBuf>, private_folders: Vec<PathBuf> }
    Health { counts: Counts, size_bytes: u64, model: Option<String>, keywords_only: Option<String>,
        unembedded: usize, sync: SyncStatus }
    Hit { memory: Memory, score: f32, parts: ScoreParts, passage: Range<usize>, rivals: Vec<Key> }
    ImportOptions { dry_run: bool, tags: Tags, project: Option<String> }
    ImportReport { format: &'static str, read: usize, memories: usize, links: usize,
        unchanged: usize, repaired: usize, skipped: usize, rejected: usize,
        rejections: Vec<Rejection> }
    Ingest { path: PathBuf, source_name: Option<String>, tags: Tags, memory_type: Option<String>,
        metadata: Metadata, chunk_size: usize, chunk_overlap: Option<usize>, recursive: bool,
        extensions: Vec<String>, max_files: Option<usize>, restore_deleted: bool,
        guard: Option<Guard>, pdf_worker: Option<PdfWorker> }
    IngestReport { files: usize, chunks: ChunkCounts, failed: Vec<FileNote>, skipped: Vec<FileNote>,
        warnings: Vec<FileNote>, other_files: usize, files_over_limit: usize,
        keywords_only: Option<String> }
    Integrity { records: usize, record_fault: Option<String>, index_fault: Option<String> }
    Job { horizon: Horizon, paused: bool, next_run: Option<Time> }
    Link { id: Key, from: Key, to: Key, link_type: String, valid_from: Time,
        valid_until: Option<Time>, recorded_at: Time, invalidated_at: Option<Time>, strength: f64,
        context: Option<String>, metadata: Metadata }
    Listing { filter: Filter, include_archived: bool, include_superseded: bool, trash: bool,
        page: usize, page_size: usize }
    Memory { key: Key, content: String, tags: Vec<String>, memory_type: Option<String>,
        metadata: Metadata, created_at: Time, updated_at: Time, superseded_by: Vec<Key>,
        archived_at: Option<Time>, trashed_at: Option<Time>, ratings: Vec<Rating>,
        last_used: Option<Time>, sources: Vec<Key> }
    Merge { kept: Key, removed: Vec<Key> }
    MigrationOptions { dry_run: bool, replace: bool }
    MigrationReport { success: bool, dry_run: bool, memories_migrated: usize,
        relationships_migrated: usize, unchanged: usize, replaced: usize, backup: Option<PathBuf>,
        errors: Vec<String>, warnings: Vec<String>, duration_seconds: f64 }
    ModelOptions { name: String, cache: PathBuf, hub: String, runtime: Option<PathBuf> }
    ModelTrial { dimensions: usize, builtin_because: Option<String> }
    NearDuplicate { memories: [Memory; 2], similarity: f32 }
    NewLink { from: String, to: String, link_type: Option<String>, strength: Option<f64>,
        context: Option<String>, valid_from: Option<Time>, valid_until: Option<Time> }
    NewMemory { content: String, tags: Tags, memory_type: Option<String>, metadata: Metadata,
        supersedes: Option<String> }
    Node { memory: Memory, distance: usize }
    Options { folder: PathBuf, model: Option<ModelOptions>, zone: TimeZone, token: Option<String>,
        schedule: Schedule }
    Overview { counts: Counts, types: Vec<(String, usize)>, projects: Vec<(String, usize)> }
    Page { memories: Vec<Memory>, total: usize }
    Quality { memory: Memory, use_count: u64, last_used: Option<Time> }
    QualityReport { total: usize, rated: usize, average: f64, high: usize, medium: usize,
        low: usize, best: Vec<Key>, worst: Vec<Key> }
    Rating { at: Time, verdict: Verdict, feedback: Option<String> }
    Rejection { place: String, reason: String }
    Retention { decision_age_days: u32, session_age_days: u32 }
    RunRecord { run: Time, horizon: Option<Horizon>, totals: Totals }
    ScoreParts { meaning: f32, keywords: f32, context: f32, subject: f32, date: f32,
        similarity: Option<f32>, rerank: Option<f32> }
    Search { query: String, mode: Mode, filter: Filter, limit: usize, include_archived: bool,
        include_superseded: bool, quality_boost: f64, rerank: bool, counts_as_use: bool }
    Similar { memory: Memory, similarity: f32 }
    Statistics { query_hits: u64, query_misses: u64, index_hits: u64, index_misses: u64,
        index_vectors: usize, index_bytes: usize }
    Stored { memory: Memory, superseded: Option<Key>, similar: Vec<Similar>,
        credential: Option<&'static str>, keywords_only: Option<String> }
    Subgraph { nodes: Vec<Node>, links: Vec<Link>, truncated: bool }
    SyncFailure { at: Time, message: String, remedy: String }
    SyncReport { pulled: usize, pushed: usize, set_aside: usize, held_back: usize }
    SyncStatus { state: &'static str, remote: Option<String>, waiting: usize, set_aside: usize,
        set_aside_remedy: Option<&'static str>, last_success: Option<Time>,
        last_error: Option<SyncFailure> }
    TimeWindow { after: Option<Time>, before: Option<Time> }
    Totals { processed: usize, faded: usize, associations: usize, clusters: usize, summaries: usize,
        summarized: usize, replaced: usize, decisions: usize, reflexions: usize, sessions: usize,
        forgotten: usize }
    Undone { run: Time, unarchived: usize, summaries_removed: usize, summaries_restored: usize,
        links_removed: usize }
    Update { content: Option<String>, reason: Option<String>, tags: Option<Tags>, add_tags: Tags,
        remove_tags: Tags, memory_type: Option<String>, metadata: Metadata,
        remove_metadata: Vec<String>, created_at: Option<Time>, archived: Option<bool>,
        deleted: Option<bool> }
    Validation { validation_passed: bool, source_memory_count: usize, target_memory_count: usize,
        source_relationship_count: usize, target_relationship_count: usize,
        discrepancy_count: usize, discrepancies: Vec<String>, details: ValidationDetails }
    ValidationDetails { memory_ids_matched: bool, relationship_ids_matched: bool,
        content_integrity: bool }
    Verification { equal: usize, different: usize, only_here: usize, only_in_log: usize,
        unreadable: usize }
    Versions { earlier: Vec<Memory>, later: Vec<Memory>, rivals: Vec<Memory> }
    Viewpoint { as_of: Option<Time>, known_at: Option<Time>, link_type: Option<String> }
    Work { id: String, project: Option<String>, requests: Vec<String>, outcome: String,
        files: Vec<String> }
}

fn functions() {
    let _: fn(&Totals) -> usize = Totals::archived;
    let _: fn(PathBuf) -> ModelOptions = ModelOptions::new;
    let _: fn(&ModelOptions, &dyn Progress) -> Result<()> = ModelOptions::pull;
    let _: fn(&ModelOptions, &dyn Progress) -> Result<()> = ModelOptions::repair;
    let _: fn(&ModelOptions) -> Result<ModelTrial> = ModelOptions::try_out;
    let _: fn(&Error) -> Option<&'static str> = Error::remedy;
    let _: fn(PathBuf) -> Ingest = Ingest::new;
    let _: fn(PathBuf, Vec<String>) -> PdfWorker = PdfWorker::new;
    let _: fn(io::Stdin, io::Stdout) -> io::Result<()> = PdfWorker::serve;
    let _: fn(&str) -> Key = Key::of_content;
    let _: fn(&Key) -> &str = Key::as_str;
    let _: fn(String, String) -> NewLink = NewLink::new;
    let _: fn(i64) -> Option<Verdict> = Verdict::from_rating;
    let _: fn(&Memory) -> State = Memory::state;
    let _: fn(&Memory) -> Option<&str> = Memory::project;
    let _: fn(&Memory) -> Option<&str> = Memory::title;
    let _: fn(&Memory) -> f64 = Memory::quality;
    let _: fn(String) -> NewMemory = NewMemory::new;
    let _: fn(&Tags) -> &[String] = Tags::as_slice;
    let _: fn(&Tags) -> bool = Tags::is_empty;
    let _: fn(&Calendar) -> Time = Calendar::now;
    let _: fn(&Calendar, &'static str, &str) -> Result<Time> = Calendar::instant;
    let _: fn(&Calendar, &'static str, &str) -> Result<Time> = Calendar::end_of;
    let _: fn(&Calendar, &'static str, &str) -> Result<TimeWindow> = Calendar::window;
    let _: fn(&Calendar, &str) -> Option<(TimeWindow, String)> = Calendar::find_window;
    let _: fn(f64) -> Option<Time> = Time::from_seconds;
    let _: fn(Time) -> f64 = Time::seconds;
    let _: fn(Time, u32) -> Time = Time::minus_days;
    let _: fn(TimeWindow, TimeWindow) -> TimeWindow = TimeWindow::intersect;
    let _: fn(&TimeWindow, Time) -> bool = TimeWindow::contains;
    let _: fn(&Replica) -> Background = Replica::run_in_background;
    let _: fn(&Replica, Option<&str>) -> Result<Brief> = Replica::brief;
    let _: fn(&Replica, Retention, bool, &dyn Progress) -> Result<Consolidation> = Replica::retain;
    let _: fn(&Replica, Horizon, bool, &dyn Progress) -> Result<Consolidation> =
        Replica::consolidate;
    let _: fn(&Replica, Option<Time>, bool, &dyn Progress) -> Result<Undone> =
        Replica::undo_consolidation;
    let _: fn(&Replica) -> Result<ConsolidationStatus> = Replica::consolidation_status;
    let _: fn(&Replica, Option<Horizon>, bool) -> Result<()> = Replica::pause_consolidation;
    let _: fn(&Replica, Horizon) -> Result<()> = Replica::schedule_consolidation;
    let _: fn(&Replica, bool, &dyn Progress) -> Result<CleanupReport> = Replica::clean_up;
    let _: fn(&Replica, &dyn Progress) -> Result<()> = Replica::pull_model;
    let _: fn(&Replica, &dyn Progress) -> Result<usize> = Replica::embed_missing;
    let _: fn(&Replica) -> Result<Health> = Replica::health;
    let _: fn(&Replica, &dyn Progress) -> Result<Integrity> = Replica::check_integrity;
    let _: fn(&Replica, &dyn Progress) -> Result<()> = Replica::rebuild_indexes;
    let _: fn(&Replica) -> Statistics = Replica::statistics;
    let _: fn(&Replica, &Ingest, &dyn Progress) -> Result<IngestReport> = Replica::ingest;
    let _: fn(&Replica, &NewLink) -> Result<Link> = Replica::link;
    let _: fn(&Replica, &Unlink, Option<Time>) -> Result<Vec<Link>> = Replica::unlink;
    let _: fn(&Replica, &str, usize, &Viewpoint) -> Result<Subgraph> = Replica::subgraph;
    let _: fn(&Replica, &str, &str, usize, &Viewpoint) -> Result<Option<Subgraph>> = Replica::path;
    let _: fn(&Replica, &str, Time, Option<Time>) -> Result<Vec<Link>> = Replica::query_as_of;
    let _: fn(&Replica, &str) -> Result<Vec<Link>> = Replica::relationship_history;
    let _: fn(&Replica, Time) -> Result<Changes> = Replica::what_changed;
    let _: fn(
        &Replica,
        &Backend,
        &Backend,
        MigrationOptions,
        &dyn Progress,
    ) -> Result<MigrationReport> = Replica::migrate;
    let _: fn(&Replica, &Backend, &Backend, &dyn Progress) -> Result<Validation> =
        Replica::validate_migration;
    let _: fn(PathBuf) -> Options = Options::new;
    let _: fn(Options) -> Result<Replica> = Replica::open;
    let _: fn(&Replica) -> Calendar = Replica::calendar;
    let _: fn(&Replica) -> &Path = Replica::folder;
    let _: fn(&Replica) -> Result<u64> = Replica::change_stamp;
    let _: fn(&Replica) -> Result<Overview> = Replica::overview;
    let _: fn(&Replica, &Listing) -> Result<Vec<(String, usize)>> = Replica::timeline;
    let _: fn(&Replica) -> Result<Vec<Conflict>> = Replica::conflicts;
    let _: fn(&Replica, &str, Verdict, Option<&str>) -> Result<Memory> = Replica::rate;
    let _: fn(&Replica, &str) -> Result<Quality> = Replica::quality;
    let _: fn(&Replica, f64, f64) -> Result<QualityReport> = Replica::analyze_quality;
    let _: fn(&Replica, &str) -> Result<Memory> = Replica::get;
    let _: fn(&Replica, &str) -> Result<Versions> = Replica::versions;
    let _: fn(&Replica, &Listing) -> Result<Page> = Replica::list;
    let _: fn(&Replica) -> Result<Vec<(String, usize)>> = Replica::tags;
    let _: fn(&Replica, &Search) -> Result<Found> = Replica::search;
    let _: fn(&Replica, &[String]) -> Result<Vec<Key>> = Replica::delete;
    let _: fn(&Replica, &Filter, bool) -> Result<Vec<Key>> = Replica::delete_matching;
    let _: fn(&Replica, &[String]) -> Result<Vec<Key>> = Replica::restore;
    let _: fn(&Replica, Time) -> Result<Vec<Key>> = Replica::restore_since;
    let _: fn(&Replica) -> Result<Vec<Key>> = Replica::trash;
    let _: fn(&Replica, &[String], bool) -> Result<Erased> = Replica::erase;
    let _: fn(&Replica, &str, &str, bool, &dyn Progress) -> Result<SyncReport> = Replica::init_sync;
    let _: fn(&Replica, &Invite, &dyn Progress) -> Result<SyncReport> = Replica::join;
    let _: fn(&Replica) -> Result<Invite> = Replica::invite;
    let _: fn(&Replica, &dyn Progress) -> Result<SyncReport> = Replica::sync;
    let _: fn(&Replica, Duration) = Replica::push_within;
    let _: fn(&Replica) -> Result<SyncStatus> = Replica::sync_status;
    let _: fn(&Replica, &dyn Progress) -> Result<Verification> = Replica::verify_sync;
    let _: fn(&Replica, Option<&str>, &dyn Progress) -> Result<SyncReport> = Replica::rekey;
    let _: fn(&Replica) -> Result<()> = Replica::leave_sync;
    let _: fn(&Replica, &Path, &dyn Progress) -> Result<ImportReport> = Replica::import;
    let _: fn(&Replica, &Path, &ImportOptions, &dyn Progress) -> Result<ImportReport> =
        Replica::import_with;
    let _: fn(&Replica, &mut dyn Write) -> Result<()> = Replica::export;
    let _: fn(&Replica, ExportFormat, &mut dyn Write) -> Result<()> = Replica::export_as;
    let _: fn(&Replica, &Path) -> Result<()> = Replica::export_to;
    let _: fn(&Replica, ExportFormat, &Path) -> Result<()> = Replica::export_to_as;
    let _: fn(&Replica, Option<&Path>) -> Result<PathBuf> = Replica::backup;
    let _: fn(&Replica, &Work) -> Result<Option<Memory>> = Replica::note_work;
    let _: fn(&Replica, NewMemory) -> Result<Stored> = Replica::store;
    let _: fn(&Replica, &str, &Update) -> Result<Stored> = Replica::update;
    let _: fn(String) -> Search = Search::new;
    let _: fn(&Invite) -> String = Invite::reveal;
    let _: fn(&Verification) -> bool = Verification::agrees;
    let _: fn() -> Backend = Backend::this_replica;
    let _: fn(PathBuf) -> Backend = Backend::sqlite;
    let _: fn(&str, &str, bool) -> Result<Backend> = Backend::turso;
    let _: fn(&str, &str, bool) -> Result<Backend> = Backend::cloud;
    let _: fn(&Invite) -> Backend = Backend::invited;
    let _: fn(&str, BoltLogin) -> Result<Backend> = Backend::neo4j;
    let _: fn(&str, BoltLogin) -> Result<Backend> = Backend::memgraph;
    let _: [Horizon; 5] = Horizon::ALL;
    let _: &str = ModelOptions::DEFAULT_MODEL;
    let _: &str = Filter::DEFAULT_STORE;
    let _: usize = limits::CONTENT_BYTES;
    let _: usize = limits::METADATA_BYTES;
    let _: usize = limits::METADATA_DEPTH;
    let _: usize = limits::TAGS;
    let _: usize = limits::TAG_CHARS;
    let _: usize = limits::NAME_BYTES;
    let _: usize = limits::NOTE_BYTES;
    let _: usize = limits::QUERY_BYTES;
    let _: usize = limits::REQUEST_BYTES;
    let _: usize = limits::INGEST_BYTES;
}

/// These types can be matched or written out in full, so they cannot grow.
fn closed_types(horizon: Horizon, tags: TagMatch, state: State, verdict: Verdict) -> TimeWindow {
    use Horizon::{Daily, Monthly, Quarterly, Weekly, Yearly};
    let (Daily | Weekly | Monthly | Quarterly | Yearly) = horizon;
    let (TagMatch::Any | TagMatch::All) = tags;
    let (State::Live | State::Archived | State::Trashed) = state;
    let (Verdict::Down | Verdict::Neutral | Verdict::Up) = verdict;
    TimeWindow { after: None, before: None }
}

fn variants(text: fn() -> String, key: fn() -> Key, reason: io::Error) {
    let _ = [Schedule::Off, Schedule::Safe, Schedule::All];
    let _ = [Mode::Hybrid, Mode::Semantic, Mode::Exact];
    let _ = [ExportFormat::JsonLines, ExportFormat::Markdown, ExportFormat::MemoryService];
    let _ = [Unlink::Id(text()), Unlink::Between { from: text(), to: text(), link_type: None }];
    let _ = [Error::NotFound, Error::Ambiguous, Error::Damaged, Error::Unwritable];
    let _ = [Error::Database(text()), Error::Model(text()), Error::Unfinished(text())];
    let _ = [Error::DiskFull, Error::NoRemote, Error::WrongKey, Error::Cancelled];
    let _ = [Error::Duplicate(key()), Error::Trashed(key())];
    let _ = Error::Remote;
    let _ = [
        Error::Invalid { argument: "", problem: text() },
        Error::TooLarge { what: "", limit: text() },
        Error::NewerFormat { what: "", found: 0_u64 },
        Error::Unreadable { path: PathBuf::new(), problem: text() },
        Error::Io { path: PathBuf::new(), reason },
        Error::Backend { name: text(), problem: text() },
    ];
}

struct Silent;

impl Progress for Silent {}

struct Watching;

impl Progress for Watching {
    fn report(&self, _task: &str, _done: u64, _total: Option<u64>) {}

    fn is_cancelled(&self) -> bool {
        ().is_cancelled()
    }
}
