"""Takes in cases, and finds and lists them."""
