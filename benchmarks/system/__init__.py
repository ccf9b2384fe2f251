"""Measures the formats, routing, the queue and the server."""
