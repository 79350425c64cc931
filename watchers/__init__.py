"""Finding, tailing and parsing transcripts."""
