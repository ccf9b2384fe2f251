"""Takes files in: finds them, stores their bytes, and opens their jobs."""
