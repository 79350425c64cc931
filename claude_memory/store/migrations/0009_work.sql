-- A work record is a message with a work_kind. work_files is a JSON array.
ALTER TABLE messages ADD COLUMN work_kind TEXT;
ALTER TABLE messages ADD COLUMN work_ref TEXT;
ALTER TABLE messages ADD COLUMN work_files TEXT;
ALTER TABLE messages ADD COLUMN work_replaces TEXT;
CREATE INDEX work_by_session ON messages (session, work_kind, at) WHERE work_kind IS NOT NULL;

-- Transcripts that still exist are read again from the top, for their work records.
UPDATE cursors SET signature = NULL, offset = 0, fingerprint = '', skipped = 0, typed = 0,
                   state = CAST('{}' AS BLOB), pending = CAST('{}' AS BLOB);
