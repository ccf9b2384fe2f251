"""Trains the network that recognises what Stable Diffusion's decoders redrew, also after a fine JPEG save."""
