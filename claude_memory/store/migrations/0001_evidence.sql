CREATE TABLE projects (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    root         TEXT NOT NULL,
    git_dir      TEXT,
    origin       TEXT,
    first_commit TEXT,
    merged_into  INTEGER
) STRICT;

CREATE TABLE folders (
    path       TEXT PRIMARY KEY,
    project_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL,
    source     TEXT NOT NULL,
    project_id INTEGER NOT NULL,
    title      TEXT,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER NOT NULL,
    chars      INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, source)
) STRICT;
CREATE INDEX sessions_by_project ON sessions (project_id, ended_at);

-- seq is the order of arrival and is never reused, so work that trails behind can mark its place.
CREATE TABLE messages (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    session      INTEGER NOT NULL,
    project_id   INTEGER NOT NULL,
    role         TEXT NOT NULL,
    via          TEXT NOT NULL,
    at           INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    branch       TEXT,
    replayed     INTEGER NOT NULL,
    time_guessed INTEGER NOT NULL,
    tool_name    TEXT,
    tool_kind    TEXT,
    tool_failed  INTEGER,
    tool_target  TEXT,
    source_id    TEXT NOT NULL,
    pasted       TEXT,
    text         TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_session ON messages (session, at);

CREATE TABLE rewinds (
    session_id TEXT NOT NULL,
    position   INTEGER NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (session_id, position, at)
) STRICT, WITHOUT ROWID;

CREATE TABLE tombstones (
    id   TEXT NOT NULL,
    kind TEXT NOT NULL,
    at   INTEGER NOT NULL,
    PRIMARY KEY (id, kind)
) STRICT, WITHOUT ROWID;
CREATE INDEX tombstones_of_scopes ON tombstones (kind) WHERE kind IN ('session', 'project');

CREATE TABLE pauses (
    start INTEGER PRIMARY KEY,
    end   INTEGER
) STRICT;

-- A path is bytes: a file's name need not be UTF-8.
CREATE TABLE cursors (
    path        BLOB PRIMARY KEY,
    source      TEXT NOT NULL,
    signature   TEXT,
    offset      INTEGER NOT NULL,
    skipped     INTEGER NOT NULL,
    typed       INTEGER NOT NULL,
    read_at     INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    state       BLOB NOT NULL,
    pending     BLOB NOT NULL,
    delegated   INTEGER NOT NULL
) STRICT;

CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
