"""Trains the network that knows a photograph of a screen or a print by its look."""
