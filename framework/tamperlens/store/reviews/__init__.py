"""Reviewers' decisions, and the files that they have open."""
