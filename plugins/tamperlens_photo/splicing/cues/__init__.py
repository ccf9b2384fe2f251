"""The cues. Each takes a page and returns a list of `Evidence`, strongest first.

The first item's score is the cue's. An item with a score of 0 is a note, such as why the cue does not apply.
"""
