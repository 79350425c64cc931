-- Why a fact may be outdated, or ''. The sweep sets it, and any change to the fact clears it.
ALTER TABLE facts ADD COLUMN outdated TEXT NOT NULL DEFAULT '';
CREATE INDEX facts_outdated ON facts (project_id) WHERE outdated != '';
