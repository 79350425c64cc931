"""Reading English: word lists, spans, sentences, clauses and their marks."""
