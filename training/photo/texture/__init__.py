"""Trains the network that tells a generator's texture from a camera's, also after shrinking and JPEG."""
