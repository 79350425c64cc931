-- The typed turns that a model has been asked about. A turn with no row here is waiting.
-- The key is the id, not seq: a message that is stored again must not be paid for again.
CREATE TABLE model_turns (
    message_id TEXT PRIMARY KEY,
    done       INTEGER NOT NULL DEFAULT 0,
    tries      INTEGER NOT NULL DEFAULT 0,
    failed_at  INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX messages_typed ON messages (session, project_id, at, position, id)
WHERE role = 'user' AND via = 'direct';
