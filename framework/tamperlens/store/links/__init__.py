"""How exhibits relate to each other: attachments, fingerprints and copies."""
