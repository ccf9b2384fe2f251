"""Converts the published text detector and recogniser into the files that the toolkit ships."""
