-- Records are the truth. A tombstone has neither kind nor key.
CREATE TABLE records (
    id BLOB NOT NULL UNIQUE,
    kind INTEGER,
    key TEXT,
    digest BLOB NOT NULL,
    -- The digest of the record's newest log entry.
    logged BLOB,
    bytes BLOB NOT NULL
);
CREATE INDEX records_by_key ON records (key, kind) WHERE key IS NOT NULL;
CREATE INDEX records_unpushed ON records (kind) WHERE logged IS NOT digest;

-- What belongs to this device alone.
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE set_aside (
    record BLOB PRIMARY KEY,
    position INTEGER NOT NULL,
    obstacle INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE usage (memory INTEGER PRIMARY KEY, count INTEGER NOT NULL, last_at INTEGER NOT NULL);

-- All that follows is derived from the records.
CREATE TABLE ties (
    target BLOB NOT NULL,
    record BLOB NOT NULL,
    tie INTEGER NOT NULL,
    PRIMARY KEY (target, record, tie)
) WITHOUT ROWID;

-- One narrow row for each memory there ever was. A process catches up by revision.
CREATE TABLE catalog (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    term_count INTEGER NOT NULL,
    subject INTEGER NOT NULL
);
CREATE INDEX catalog_by_revision ON catalog (revision);
CREATE INDEX catalog_by_time ON catalog (created_at);

CREATE TABLE memories (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    text_digest BLOB NOT NULL,
    fields TEXT NOT NULL,
    content TEXT NOT NULL
);

CREATE TABLE labels (
    label INTEGER NOT NULL,
    value TEXT NOT NULL,
    memory INTEGER NOT NULL,
    PRIMARY KEY (label, value, memory)
) WITHOUT ROWID;

CREATE VIRTUAL TABLE keywords USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, 'instance');

CREATE TABLE embeddings (
    memory INTEGER NOT NULL,
    model BLOB NOT NULL,
    embedding BLOB NOT NULL,
    UNIQUE (memory, model)
);

CREATE TABLE links (
    key TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    -- The later of recorded_at and invalidated_at.
    changed_at INTEGER NOT NULL,
    fields TEXT NOT NULL
);
CREATE INDEX links_by_source ON links (source);
CREATE INDEX links_by_target ON links (target);
CREATE INDEX links_by_change ON links (changed_at);
