"""A shallow parser of English: word lists, spans, sentences, clauses and cues."""
