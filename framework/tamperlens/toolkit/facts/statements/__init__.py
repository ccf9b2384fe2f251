"""Bank and card statements: `columns` and `lines`, then `table` for the entries and `signs` for their direction."""
