"""Which stored files the database knows, needs and has no use for."""
