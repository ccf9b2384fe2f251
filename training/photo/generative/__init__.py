"""Trains the network that finds pixels made by an image generator."""
