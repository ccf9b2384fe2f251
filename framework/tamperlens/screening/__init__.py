"""What runs in a sandbox, and the rules that turn its outcomes into a verdict. Nothing here sees the database."""
