"""A distribution for each cell of a table, given the rest of its row."""
