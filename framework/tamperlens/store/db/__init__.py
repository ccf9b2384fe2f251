"""Opens the database."""
