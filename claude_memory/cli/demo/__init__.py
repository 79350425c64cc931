"""A small invented history, and a tour of it."""
