"""Trains the two networks of the `splicing` analyzer, and fits the weights of its copy-move cue."""
