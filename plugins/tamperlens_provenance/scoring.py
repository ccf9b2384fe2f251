"""Scores rank evidence by how directly it shows a change. They are not measured probabilities."""

NOTE = 0.0
TYPICAL = 0.4  # forgeries often show it, and honest files sometimes; it takes other evidence to raise an alarm
SHOWN = 0.8  # the file holds an earlier state that differs, or itself declares the change
PROVEN = 0.95  # a cryptographic signature vouches for an earlier state
