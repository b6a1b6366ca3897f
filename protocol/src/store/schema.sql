CREATE TABLE IF NOT EXISTS waybook_meta (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
);

-- One row for each log: its last entry, and the bytes that count against its quota.
CREATE TABLE IF NOT EXISTS waybook_spaces (
    name TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    head BLOB,
    used INTEGER NOT NULL
);

-- Every entry that was ever appended.
CREATE TABLE IF NOT EXISTS waybook_entries (
    space TEXT NOT NULL,
    position INTEGER NOT NULL,
    id BLOB NOT NULL,
    PRIMARY KEY (space, position)
);

-- The newest body of each record. Reads never meet a dropped one.
CREATE TABLE IF NOT EXISTS waybook_bodies (
    space TEXT NOT NULL,
    position INTEGER NOT NULL,
    record BLOB NOT NULL,
    size INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (space, position),
    UNIQUE (space, record)
);

-- Used by the server alone.
CREATE TABLE IF NOT EXISTS waybook_tokens (
    hash BLOB PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    space TEXT NOT NULL,
    label TEXT NOT NULL,
    created_at INTEGER NOT NULL
);

INSERT OR IGNORE INTO waybook_meta VALUES ('schema', 1)
