-- For searches whose filter passes few messages: one branch, or the tool calls that are not routine.
CREATE INDEX branches_by_session ON messages (session, branch) WHERE branch IS NOT NULL;
CREATE INDEX notable_calls_by_session ON messages (session)
WHERE role = 'tool' AND tool_failed IS NOT 0;
