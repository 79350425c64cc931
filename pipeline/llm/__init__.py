"""Distilling with a language model. docs/model.md describes what is sent and what is kept."""
