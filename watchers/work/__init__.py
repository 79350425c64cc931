"""Recognises work in tool calls, alike for every agent: commits, plans, to-do lists and more."""
