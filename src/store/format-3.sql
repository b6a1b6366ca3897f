-- Set on an exchange that waits for leave to be uploaded.
ALTER TABLE records ADD COLUMN is_local INTEGER NOT NULL DEFAULT 0;
DROP INDEX records_unpushed;
CREATE INDEX records_unpushed ON records (kind) WHERE logged IS NOT digest AND NOT is_local;

-- How each of this device's chat files was when it was last read. Both are hashes.
CREATE TABLE chat_files (name TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;

-- All that follows is derived from the records. An exchange's text is in its records alone.
CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    key TEXT UNIQUE,
    text_digest BLOB,
    entry TEXT
);
CREATE INDEX exchanges_by_revision ON exchanges (revision);

CREATE TABLE seats (
    chat TEXT NOT NULL,
    position INTEGER NOT NULL,
    exchange INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    parent TEXT,
    title TEXT,
    PRIMARY KEY (chat, position, exchange)
) WITHOUT ROWID;
CREATE INDEX seats_by_exchange ON seats (exchange);

-- A row for each message: its exchange's id times 256, plus its number.
CREATE VIRTUAL TABLE chat_keywords USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE VIRTUAL TABLE chat_occurrences USING fts5vocab (chat_keywords, 'instance');

CREATE TABLE chat_embeddings (
    exchange INTEGER NOT NULL,
    model BLOB NOT NULL,
    embedding BLOB NOT NULL,
    UNIQUE (exchange, model)
);

CREATE TABLE forgotten (key TEXT PRIMARY KEY) WITHOUT ROWID;
