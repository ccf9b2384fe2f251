"""The review pages. Their forms make each change through the API."""
