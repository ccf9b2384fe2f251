"""Measures `document` and `colour-svm`."""
