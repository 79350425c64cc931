"""Answering questions from the store: search, history and the brief."""
