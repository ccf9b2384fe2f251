"""Trains the network that tells photographs from documents."""
