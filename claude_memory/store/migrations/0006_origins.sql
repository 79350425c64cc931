-- For what a merge has moved: the project in which a message, or a claim with none, arose.
CREATE TABLE origins (
    id         TEXT PRIMARY KEY,
    project_id INTEGER
) STRICT, WITHOUT ROWID;

-- Earlier merges kept no such record, so it is unknown.
INSERT INTO origins (id)
SELECT id FROM messages WHERE project_id IN (SELECT merged_into FROM projects)
UNION
SELECT coalesce(message_id, id) FROM claims WHERE project_id IN (SELECT merged_into FROM projects);

CREATE INDEX claims_by_time ON claims (max(said_at, learned_at));
