"""Users, tokens, sessions and webhooks, and the record of what they did."""
