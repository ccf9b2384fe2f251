"""Error rates and speed of `pdf`: `python -m benchmarks.pdf --help`."""
