"""What the commands, the server and the Python API do: ingest, scan, models, evaluation, previews and reports."""
