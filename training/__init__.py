"""Code that trains the shipped weights. It is not installed with the product."""
