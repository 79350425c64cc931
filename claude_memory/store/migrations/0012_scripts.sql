-- Thai, Lao, Khmer, Burmese and other scripts without spaces are now indexed in pairs of letters.
-- The index keeps no text, so a message is removed by giving the words that it had before.
CREATE TEMP TABLE reindexed AS
SELECT (project_id << 42) | (seq << 6) | ((tool_kind IS NOT NULL AND NOT tool_failed) << 5)
       | size_class(text) AS number, text
FROM messages
WHERE length(text) < length(CAST(text AS BLOB))
  AND text GLOB '*[' || char(0x0E00, 45, 0x1BFF, 0x3105, 45, 0x312F, 0xA000, 45, 0xA9FF) || ']*';

INSERT INTO message_words (message_words, rowid, words)
SELECT 'delete', number, old_index_words(text) FROM reindexed ORDER BY number;
INSERT INTO message_words (rowid, words)
SELECT number, index_words(text) FROM reindexed ORDER BY number;

DROP TABLE reindexed;
