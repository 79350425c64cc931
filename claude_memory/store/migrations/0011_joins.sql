-- What a project's transcripts have shown about its repository, as digests.
CREATE TABLE clues (
    digest     TEXT NOT NULL,
    project_id INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    PRIMARY KEY (digest, project_id, kind)
) STRICT, WITHOUT ROWID;

-- The merges and splits that the user has asked for. `projects.merged_into` follows from both tables.
CREATE TABLE links (
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    joined INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (source, target)
) STRICT, WITHOUT ROWID;

ALTER TABLE projects ADD COLUMN missing INTEGER NOT NULL DEFAULT 0;

INSERT INTO links (source, target, joined, at)
SELECT id, merged_into, 1, 0 FROM projects WHERE merged_into IS NOT NULL;
INSERT INTO changes (kind, key) SELECT 'link', json_array(source, target) FROM links;
