"""Notifications through Apprise, in the `notify` extra."""

PROBLEM_GROUP = "notify"
