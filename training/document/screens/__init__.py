"""Training data and training for `numbers.npz`, the models that judge the numbers on a screenshot."""
