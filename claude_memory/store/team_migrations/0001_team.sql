-- `revision` counts a project's changes. Writers hold its row until they commit, so its numbers
-- commit in order, as a sequence's do not.
CREATE TABLE projects (
    origin        text PRIMARY KEY,
    revision      bigint NOT NULL DEFAULT 0,
    last_deletion bigint NOT NULL DEFAULT 0,
    channel       text NOT NULL DEFAULT gen_random_uuid()
);

CREATE TABLE members (
    member text,
    origin text REFERENCES projects,
    PRIMARY KEY (member, origin)
);

CREATE TABLE facts (
    origin    text,
    author    text DEFAULT current_user,
    id        text CHECK (length(id) <= 200),
    device    text NOT NULL CHECK (length(device) <= 64),
    fact      jsonb NOT NULL CHECK (octet_length(fact::text) <= 16384),
    shared_at timestamptz NOT NULL,
    revision  bigint NOT NULL,
    PRIMARY KEY (origin, author, id),
    FOREIGN KEY (author, origin) REFERENCES members (member, origin) ON DELETE CASCADE
);
CREATE INDEX facts_by_revision ON facts (origin, revision);

-- Anyone may LISTEN on any channel. So a notification has no payload, and its channel is a secret.
CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = claude_memory_team, pg_temp AS $$
DECLARE
    project projects;
BEGIN
    UPDATE projects
    SET revision = revision + 1,
        last_deletion = CASE WHEN tg_op = 'DELETE' THEN revision + 1 ELSE last_deletion END
    WHERE origin = coalesce(new.origin, old.origin)
    RETURNING * INTO project;
    PERFORM pg_notify(project.channel, '') WHERE found;
    IF tg_op = 'DELETE' THEN
        RETURN old;
    END IF;
    new.revision := project.revision;
    new.shared_at := clock_timestamp();
    RETURN new;
END $$;
CREATE TRIGGER note_change BEFORE INSERT OR UPDATE OR DELETE ON facts
FOR EACH ROW EXECUTE FUNCTION note_change();

CREATE FUNCTION limit_facts() RETURNS trigger LANGUAGE plpgsql
SET search_path = claude_memory_team, pg_temp AS $$
BEGIN
    IF (SELECT count(*) FROM facts WHERE origin = new.origin AND author = new.author) > 1000 THEN
        RAISE 'a member can share at most 1000 facts in %', new.origin;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER limit_facts AFTER INSERT ON facts FOR EACH ROW EXECUTE FUNCTION limit_facts();

-- Or a role could put them on a table of its own.
REVOKE EXECUTE ON FUNCTION note_change, limit_facts FROM PUBLIC;

-- The policies decide, so a role needs no grant of its own, and one that is no member gets nothing.
GRANT USAGE ON SCHEMA claude_memory_team TO PUBLIC;
GRANT SELECT ON migrations, projects, members, facts TO PUBLIC;
GRANT INSERT (origin, author, id, device, fact), UPDATE (device, fact), DELETE ON facts TO PUBLIC;

ALTER TABLE projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE members ENABLE ROW LEVEL SECURITY;
ALTER TABLE facts ENABLE ROW LEVEL SECURITY;

CREATE POLICY see_self ON members FOR SELECT USING (member = current_user);
CREATE POLICY see_own_projects ON projects FOR SELECT
USING (origin IN (SELECT origin FROM members));
CREATE POLICY see_own_projects ON facts FOR SELECT USING (origin IN (SELECT origin FROM members));
CREATE POLICY write_as_self ON facts
USING (author = current_user AND origin IN (SELECT origin FROM members));
