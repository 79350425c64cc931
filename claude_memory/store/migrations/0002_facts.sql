-- Project 0 holds what is global. A promoted claim stands there as well as in its own project.
CREATE TABLE claims (
    id         TEXT NOT NULL,
    project_id INTEGER NOT NULL,
    action     TEXT NOT NULL,
    family     TEXT NOT NULL,
    act        TEXT NOT NULL,
    by         TEXT NOT NULL,
    trust      INTEGER NOT NULL,
    origin     TEXT NOT NULL,
    said_at    INTEGER NOT NULL,
    learned_at INTEGER NOT NULL,
    message_id TEXT,
    session_id TEXT,
    branch     TEXT,
    waiting    INTEGER NOT NULL,
    statement  TEXT NOT NULL,
    UNIQUE (id, project_id, action)
) STRICT;
CREATE INDEX claims_by_fold ON claims (project_id, family);
CREATE INDEX claims_by_message ON claims (message_id);
CREATE INDEX claims_by_session ON claims (session_id);
CREATE INDEX claims_by_action ON claims (action) WHERE action != '';
CREATE INDEX claims_that_undo ON claims (action) WHERE act = 'undo';

-- Derived from the claims, and replaced whenever they change.
CREATE TABLE facts (
    key           INTEGER PRIMARY KEY,
    id            TEXT NOT NULL,
    project_id    INTEGER NOT NULL,
    family        TEXT NOT NULL,
    status        TEXT NOT NULL,
    trust         INTEGER NOT NULL,
    valid_from    INTEGER NOT NULL,
    valid_to      INTEGER,
    active_from   INTEGER,
    last_said     INTEGER NOT NULL,
    expires_at    INTEGER,
    superseded_by TEXT,
    disputes      TEXT,
    slot          TEXT NOT NULL,
    subject       TEXT NOT NULL,
    predicate     TEXT NOT NULL,
    object        TEXT NOT NULL,
    text          TEXT NOT NULL,
    replaces      TEXT NOT NULL,
    statement     TEXT NOT NULL,
    claim_ids     TEXT NOT NULL,
    UNIQUE (id, project_id)
) STRICT;
CREATE INDEX facts_by_project ON facts (project_id, status, last_said);
CREATE INDEX facts_by_slot ON facts (slot);
CREATE INDEX facts_by_successor ON facts (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX facts_by_rival ON facts (disputes) WHERE disputes IS NOT NULL;
CREATE INDEX facts_that_replace ON facts (project_id, status) WHERE replaces != '';
