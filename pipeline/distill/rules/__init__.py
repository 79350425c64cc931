"""Sentence patterns for conventions, decisions, constraints and preferences."""
