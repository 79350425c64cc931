"""The stages between a transcript and the store. `claude_memory.capture` runs them.

    read      ReadRequest    -> RawChunk         read.py
    redact    RawChunk       -> RedactedChunk    redact/chunks.py
    distill   RedactedChunk  -> DistilledChunk   distill/chunks.py
    commit    DistilledChunk -> the store        commit.py, which resolves and indexes

The first three take and return data that can be pickled, and never touch the database.
"""
