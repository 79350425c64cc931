"""Runs the pipeline: decides which transcript is read next, and carries it through the stages."""
