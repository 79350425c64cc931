DROP INDEX facts_for_brief;
CREATE INDEX facts_for_brief ON facts (
    project_id,
    (CASE WHEN family = 'commands' THEN 'commands'
          WHEN predicate = 'lesson' THEN 'lessons'
          WHEN predicate IN ('convention', 'decision', 'constraint', 'preference') THEN 'rules'
          ELSE 'setup' END),
    coalesce(json_extract(statement, '$.weight'), 2),
    sessions,
    trust,
    last_said
) WHERE status = 'active';

CREATE INDEX facts_with_when ON facts (project_id)
WHERE status = 'active' AND json_array_length(statement, '$.when.errors')
    + json_array_length(statement, '$.when.paths')
    + json_array_length(statement, '$.when.commands') > 0;
