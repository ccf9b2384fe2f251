"""Finds the traces of a JPEG save before the last one: where its blocks lay (`grid`), and its steps.

`combs` reads the steps from histograms. It needs a photograph's smooth spread of coefficients, and then sees even a
save that was finer than the last. `lattice` reads them from the edges of print, and only for a coarser save.
"""
