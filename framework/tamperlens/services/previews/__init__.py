"""Pictures of exhibits for people to look at. Files are decoded in sandboxes, never in the process that asks."""
