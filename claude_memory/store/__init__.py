"""The SQLite store. All SQL is here, in plain functions that take a connection."""
