"""How well facts are read, and how fast. docs/facts.md has the commands."""
