"""Recognises a picture that an image generator drew, be it of a scene or of a document. texture.md has the figures."""

from pathlib import Path

TEXTURE = Path(__file__).with_name("texture.onnx")
