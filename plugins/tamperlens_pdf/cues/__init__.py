"""Each module looks for one kind of trace on a page, and yields `Evidence`."""
