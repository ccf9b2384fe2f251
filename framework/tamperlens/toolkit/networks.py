"""The manual's name for `toolkit.vision.networks`."""

from tamperlens.toolkit.vision.networks import session, tiled, weights_hash

__all__ = ["session", "tiled", "weights_hash"]
