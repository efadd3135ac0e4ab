"""Amounts that are written with a unit, such as $5,370.00, 53,70 € and 39.1 mm."""

import re
from collections import Counter
from dataclasses import dataclass

from ..support.numerals import Ambiguous, decimal_mark, plain_number

MIN_SHARE = 0.9  # of a column's cells that have the same unit, if it is one
CURRENCY_CODES = (
    "AED|ARS|AUD|BDT|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|"
    "NOK|NZD|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
CURRENCY = re.compile(rf"[A-Z]{{0,3}}[$¢£¤¥฿₠-₿]|{CURRENCY_CODES}|Rs\.?|Rp|kr\.?|zł")
AMOUNT = re.compile(
    rf"(?P<sign>[+\-−(])?(?P<prefix>(?:{CURRENCY.pattern})\s?)?(?P<inner_sign>[\-−])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ \xa0\u202f]*\d)?)"
    rf"(?P<suffix>\s?(?:[%‰]|{CURRENCY.pattern}|°\w?|[^\W\d_][\w/°²³]{{0,7}}))?\)?"
)
WITH_A_DECIMAL_POINT = {"$", "US$", "USD", "£", "GBP", "¥", "₹", "INR"}


@dataclass
class Unit:
    """How a column writes its numbers."""

    prefix: str
    suffix: str
    decimal: str  # the mark
    decimals: int  # the most that a cell had

    @property
    def name(self) -> str:
        """Without its spaces."""
        return self.prefix.strip() + self.suffix.strip()

    @property
    def is_a_word(self) -> bool:
        """As in "4 wheels", which may be a label."""
        return self.name not in ("%", "‰") and not CURRENCY.fullmatch(self.name)

    def parse(self, cell: str) -> float | None:
        """The number in a cell that has this unit or none."""
        amount = AMOUNT.fullmatch(cell.strip())
        if not amount or _unit_name(amount) not in ("", self.name.casefold()):
            return None
        number = plain_number(amount["digits"], self.decimal)
        is_negative = amount["inner_sign"] or amount["sign"] not in (None, "+")
        return None if number is None else float(number) * (-1 if is_negative else 1)

    def format(self, value: float) -> str:
        """The way back."""
        digits = f"{abs(value):.{self.decimals}f}".replace(".", self.decimal)
        sign = "-" if round(value, self.decimals) < 0 else ""
        return f"{sign}{self.prefix}{digits}{self.suffix}"


def find_unit(cells: list[str], usual_decimal: str | None) -> Unit | None:
    """The unit that nearly all these cells have. `usual_decimal` is the mark of the table's other numbers."""
    amounts = [amount for cell in cells if (amount := AMOUNT.fullmatch(cell)) and _unit_name(amount)]
    if not amounts:
        return None
    [(name, count)] = Counter(map(_unit_name, amounts)).most_common(1)
    if count < MIN_SHARE * len(cells):
        return None
    amounts = [amount for amount in amounts if _unit_name(amount) == name]
    unit = Unit(amounts[0]["prefix"] or "", amounts[0]["suffix"] or "", ".", 0)
    numbers = [amount["digits"] for amount in amounts]
    try:
        unit.decimal = decimal_mark(numbers, separator=";") or "."
    except Ambiguous:  # each has three digits after its mark
        is_a_measure = unit.is_a_word and not any("," in number for number in numbers)
        if unit.name not in WITH_A_DECIMAL_POINT:
            if not (usual_decimal or is_a_measure):
                raise
            unit.decimal = usual_decimal or "."
    plain = [plain_number(number, unit.decimal) for number in numbers]
    if plain.count(None) > (1 - MIN_SHARE) * len(plain):
        return None
    unit.decimals = max(len(number.partition(".")[2]) for number in plain if number)
    return unit


def _unit_name(amount: re.Match[str]) -> str:
    return ((amount["prefix"] or "").strip() + (amount["suffix"] or "").strip()).casefold()
