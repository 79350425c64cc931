-- The change log. It holds no text: `key` is a JSON array of ids and numbers.
CREATE TABLE changes (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    kind     TEXT NOT NULL,
    key      TEXT NOT NULL,
    imported INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Nothing says where earlier records arose, so they count as this machine's.
INSERT INTO changes (kind, key) SELECT 'project', json_array(id) FROM projects;
INSERT INTO changes (kind, key) SELECT 'tombstone', json_array(kind, id) FROM tombstones;
INSERT INTO changes (kind, key) SELECT 'pause', json_array(start) FROM pauses;
INSERT INTO changes (kind, key) SELECT 'message', json_array(id) FROM messages ORDER BY seq;
INSERT INTO changes (kind, key) SELECT 'title', json_array(id) FROM sessions WHERE title IS NOT NULL;
INSERT INTO changes (kind, key) SELECT 'rewind', json_array(session_id, position, at) FROM rewinds;
INSERT INTO changes (kind, key) SELECT 'claim', json_array(id, action) FROM claims;
