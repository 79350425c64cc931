ALTER TABLE claims ADD COLUMN target TEXT NOT NULL DEFAULT '';
CREATE INDEX claims_by_target ON claims (target) WHERE target != '';

ALTER TABLE facts ADD COLUMN sessions INTEGER NOT NULL DEFAULT 1;
UPDATE facts SET sessions = max(1, (
    SELECT count(DISTINCT c.session_id)
    FROM json_each(facts.claim_ids) listed CROSS JOIN claims c ON c.id = listed.value
    WHERE c.project_id = facts.project_id AND c.act = 'state'));

-- Set where the model's reading of a turn replaces the rules' claims from it. What a model read
-- before this column existed only added to them.
ALTER TABLE model_turns ADD COLUMN replaces_rules INTEGER NOT NULL DEFAULT 0;
