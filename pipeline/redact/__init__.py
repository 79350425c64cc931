"""The redact stage, which keeps secrets and private text out of the store and the logs.

`chunks.py` is its entry point for capture, and `records.py` for imports.
"""
