"""Trains the learned localiser on edits generated from unedited photographs: `python -m training.photo.localiser`."""
