"""The shipped weights. Each network has a model card beside it."""

from pathlib import Path

LOCALISER = Path(__file__).with_name("localiser.onnx")
GENERATIVE = Path(__file__).with_name("generative.onnx")
REDRAWN = Path(__file__).with_name("redrawn.onnx")
COPY_MOVE = Path(__file__).with_name("copy_move.json")
