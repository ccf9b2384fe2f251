"""Model versions and families."""
