"""The transcript parsers, one module for each agent."""
