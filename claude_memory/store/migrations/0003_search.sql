CREATE VIRTUAL TABLE message_words USING fts5 (words, content = '', tokenize = 'porter unicode61');
