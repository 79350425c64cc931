-- search_index.py says what a rowid holds. Phrases need detail=full; lengths are in the rowid.
CREATE VIRTUAL TABLE message_words USING fts5 (
    words, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- What the index holds of each project, less the tool calls that went well.
CREATE TABLE search_totals (
    project_id INTEGER PRIMARY KEY,
    messages   INTEGER NOT NULL,
    chars      INTEGER NOT NULL
) STRICT;

-- Most messages are tool calls. These step over them.
CREATE INDEX talk_by_session ON messages (session, at) WHERE role != 'tool';
CREATE INDEX requests_by_session ON messages (session, at) WHERE role = 'user';
CREATE INDEX summaries_by_session ON messages (session, at) WHERE via = 'summary';

CREATE INDEX facts_for_brief ON facts (
    project_id,
    (CASE WHEN family = 'commands' THEN 'commands'
          WHEN predicate IN ('convention', 'decision', 'constraint', 'preference') THEN 'rules'
          ELSE 'setup' END),
    trust,
    last_said
) WHERE status = 'active';

-- A vector is one signed byte for each dimension. Its signs alone are enough for a first scan.
CREATE TABLE vectors (
    seq        INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL,
    signs      BLOB NOT NULL,
    vector     BLOB NOT NULL
) STRICT;
CREATE INDEX vector_signs ON vectors (project_id, seq, signs);
