"""The file storage. Sandboxes read it too, so it knows no database."""
