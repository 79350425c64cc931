"""Cleanup for helpers that are no fixtures. What is put on this stack ends with the test."""

from contextlib import ExitStack

AT_TEARDOWN = ExitStack()
