"""Generates documents whose figures add up, and alters them."""
