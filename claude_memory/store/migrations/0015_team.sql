CREATE INDEX claims_of_team ON claims (project_id) WHERE origin = 'team' OR act = 'share';

-- As before, but the person's own facts come before any teammate's.
DROP INDEX facts_for_brief;
CREATE INDEX facts_for_brief ON facts (
    project_id,
    (CASE WHEN family = 'commands' THEN 'commands'
          WHEN predicate = 'lesson' THEN 'lessons'
          WHEN predicate IN ('convention', 'decision', 'constraint', 'preference') THEN 'rules'
          ELSE 'setup' END),
    coalesce(json_extract(statement, '$.author'), '') = '',
    coalesce(json_extract(statement, '$.weight'), 2),
    sessions,
    trust,
    last_said
) WHERE status = 'active';
