"""Reads what a page's words say, in any country's habits.

`rows.rows_of` sorts the `WORDS` of some pages into rows, and `rows.rows_from` does so for plain text. In those rows,
`numbers`, `dates`, `ibans` and `mrz` each find their kind of value, with the `Span` that says where it is printed.
"""
