"""Trains the network that tells a generator's texture from a camera's or a scanner's, also after shrinking and JPEG."""
