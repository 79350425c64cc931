"""One module for each agent: where its transcripts are, and what their records mean."""
