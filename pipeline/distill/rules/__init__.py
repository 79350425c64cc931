"""Conventions, decisions, constraints and preferences."""
