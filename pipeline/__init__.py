"""The stages between a transcript and the store: redact, distill, resolve, index."""
