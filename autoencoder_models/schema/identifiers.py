"""Columns that name a row or a person, and tell nothing about them."""

import re

import numpy as np
import pandas as pd

INDEX_NAME = re.compile(r"(Unnamed: 0[.\d]*|level_\d+)?")
IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|zip|zip[\W_]?code|post(al)?[\W_]?code)$|^id[\W_]|^row[\W_]?names$)|[a-z]I[Dd]$"
)
PHONE_NAME = re.compile(r"(?i)phone|(^|[\W_])(tel|telefon|mobile|cell|fax)([\W_]?(no|nr|number))?$")
EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.[^\W\d_]{2,}")
DIALLED = re.compile(r"\+?(?:[ ().\-/]*\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?")
# A range, such as 10000-19999, has none of these: a prefix, three groups, or a local number's two.
PHONE_SIGN = re.compile(r"[+(]|0\d+\D|\d+([ .\-])\d+[ .\-]\d|\d{3}-\d{4}$")

MIN_COUNTED_ROWS = 10  # fewer whole numbers may follow each other by chance
MAX_EXACT = 2**53  # a whole number past this is no amount: not even a float64 keeps it
MIN_T_STATISTIC, MIN_CORRELATION = 4.5, 0.1


def is_mostly_unique(cells: pd.Series) -> bool:
    """Whether it has more than half as many values as cells."""
    return bool(2 * cells.nunique() > cells.count())


def are_contact_details(name: str, cells: list[str]) -> bool:
    """Whether any is an e-mail address, or most are phone numbers."""
    if any("@" in cell and EMAIL.search(cell) for cell in cells):
        return True
    is_named_so = PHONE_NAME.search(name)
    n_phones = sum(
        bool(DIALLED.fullmatch(cell) and (is_named_so or PHONE_SIGN.match(cell))) for cell in cells
    )
    return 2 * n_phones > len(cells)


def counts_the_rows(numbers: np.ndarray) -> bool:
    """Whether these are consecutive whole numbers, in any order."""
    if len(numbers) < MIN_COUNTED_ROWS or float(numbers.max()) - float(numbers.min()) != len(numbers) - 1:
        return False
    return bool(numbers[0] % 1 == 0 and (np.diff(np.sort(numbers)) == 1).all())


def follows_the_order(values: np.ndarray) -> bool:
    """Whether a column has a trend, or each value is like the one before, by rank correlation."""
    ranks = pd.Series(values).dropna().rank().to_numpy()
    if len(ranks) < MIN_COUNTED_ROWS or np.ptp(ranks[1:]) == 0 or np.ptp(ranks[:-1]) == 0:
        return False
    trend = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]
    lag_one = np.corrcoef(ranks[1:], ranks[:-1])[0, 1]
    correlation = max(abs(trend), lag_one)
    by_chance = MIN_T_STATISTIC / np.hypot(MIN_T_STATISTIC, np.sqrt(len(ranks) - 2))
    return bool(correlation > max(by_chance, MIN_CORRELATION))
