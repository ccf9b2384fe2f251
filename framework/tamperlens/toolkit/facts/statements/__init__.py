"""Bank and card statements. `tables` or `lists` finds the entries, and `reading` turns them into facts."""
