"""What people type in a cell that has no value. Compare in lower case, without the spaces around."""

MISSING_MARKS = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "?"})
# In a column of words these may be words: a house whose garage is "None" has no missing value.
MISSING_MARKS_AMONG_NUMBERS = MISSING_MARKS | {"none", "-", "--", "–", "—", "."}
