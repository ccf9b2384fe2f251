"""The shipped weights. Each file has a model card beside it."""

from pathlib import Path

EDITS = Path(__file__).with_name("edits.onnx")
NUMBERS = Path(__file__).with_name("numbers.npz")
