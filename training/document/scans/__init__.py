"""Training data and training for `edits.onnx`, the network that finds edits on scans."""
