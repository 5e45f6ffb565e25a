"""What one cell holds: a number as people write it, a date, nothing, or text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from xiyolo_estimator.tables.units import Unit, find_unit

MISSING = frozenset(
    {"", "-", "--", "na", "n/a", "[n/a]", "nan", "-nan", "null", "none", "inf", "-inf", "infinity"}
    | {"unknown", "unavailable", "[not supported]", "[unknown error]", "#n/a"}
)
_NUMBER = re.compile(r"([+-]?[.,]?\d[\d.,' ]{0,60}(?:[eE][+-]?\d{1,3})?)\s?([^\d\s]{0,12})")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_DATE = re.compile(
    r"\[?(?:[A-Za-z]{3,9}[., ]+){0,2}"
    r"(?:\d+:\d:?\d|\d{1,4}([-/.])\w{1,3}\1\d|\d{1,2},? (?:[A-Za-z]{3,9} )?\d{1,4}\b.*\d:\d\d"
    r"|\d{1,2} [A-Za-z]{3,9} \d{4}|\d{8}[T_ -]\d{6})"
)


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal: str | None = None
    """The decimal mark; None where the first rows show none."""
    unit: Unit | None = None

    def read(self, cell: str) -> float | None:
        """The cell's number in this style's unit; NaN if it is missing, None if it is no number."""
        if is_missing(cell):
            return math.nan
        if not (parts := split_number(cell)):
            return None
        digits, unit = parts
        if self.decimal is None and is_ambiguous(digits):
            return None
        if self.decimal and _GROUPED[self.decimal].fullmatch(digits):
            digits = re.sub(rf"[^-\d{self.decimal}]", "", digits)
        try:
            value = float(digits.replace(",", "."))
        except ValueError:
            return None
        if unit is None or unit == self.unit:
            return value
        if self.unit is None or self.unit.quantity != unit.quantity:
            return None
        return value * unit.size / self.unit.size


def split_number(cell: str) -> tuple[str, Unit | None] | None:
    """A number's digits and the unit beside them, or None if the cell holds anything else."""
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace("\u2212", "-").strip())
    if not match:
        return None
    unit = find_unit(match[2]) if match[2] else None
    return None if match[2] and not unit else (match[1].strip(), unit)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's comma could be a decimal mark or stand between thousands."""
    return re.match(r"[+-]?[1-9]\d{0,2},\d{3}(?![\d.,])", cell) is not None


def is_date(cell: str) -> bool:
    """Whether the cell starts like a date or a time of day."""
    cell = cell.strip()
    return len(cell) < 64 and bool(_DATE.match(cell)) and not _GROUPED[","].fullmatch(cell)


def is_value(cell: str) -> bool:
    return split_number(cell) is not None or is_date(cell)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove. `1,234` and `1.234` prove nothing."""
    marks: set[str] = set()
    for cell in cells:
        if (parts := split_number(cell)) and not is_date(cell):
            fitting = [
                mark
                for mark, other in (".,", ",.")
                if _GROUPED[mark].fullmatch(parts[0]) or other not in parts[0]
                if parts[0].count(mark) <= 1
            ]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks
