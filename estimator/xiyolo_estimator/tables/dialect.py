"""How a table's lines divide into cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.tables.cells import is_date, split_number
from xiyolo_estimator.tables.units import find_unit

SEPARATORS = "\t;|, "
_SPLIT_DECIMAL = re.compile(r"(-?\d+|.*\d:\d\d),\d+( ?[^\d\s.]+|[eE].\d+)?")


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    joints: tuple[tuple[int, str], ...] = ()
    """Separators that lie inside a cell, by their place in the line, with what they stand for:
    a decimal comma between commas, or the space before a date's time or a number's unit."""
    separators_a_line: int = 0

    def tidy(self, lines: bytes) -> bytes:
        """The same lines, with exactly one separator between two cells and none inside one."""
        if self.separator == " ":
            lines = lines.replace(b"\t", b" ").replace(b"\r\n", b"\n")
            while b"  " in lines:
                lines = lines.replace(b"    ", b" ").replace(b"  ", b" ")
            lines = lines.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
        return self._join(lines) if self.joints else lines

    def rows(self, tidy_lines: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, with the number of the line that ends it, from 1."""
        text = io.StringIO(tidy_lines.decode(errors="replace").replace("\0", ""), newline="")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=self.separator != " ")
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]

    def names(self, cells: list[str]) -> list[str]:
        """A header's names, without the `#` that many programs start it with."""
        if self.separator == " ":
            return re.findall(r"[^\s#]+(?: [(\[]\S*[)\]])?", " ".join(cells))
        return [cells[0].lstrip("# "), *cells[1:]] if cells else []

    def _join(self, lines: bytes) -> bytes:
        codes = np.frombuffer(lines, np.uint8).copy()
        places = np.flatnonzero(codes == ord(self.separator))
        line = np.searchsorted(np.flatnonzero((codes == 10) | (codes == 13)), places)
        regular = np.bincount(line)[line] == self.separators_a_line
        by_line = places[regular].reshape(-1, self.separators_a_line)
        for place, character in self.joints:
            codes[by_line[:, place]] = ord(character)
        codes[places[~regular]] = ord("_")  # so that no part of such a line passes for a number
        return codes.tobytes()


def find_joints(separator: str, rows: list[list[str]]) -> tuple[tuple[int, str], ...]:
    """The separators that lie inside a cell in these rows, unless that is in doubt."""

    def joint_at(place: int) -> str | None:
        before, after = rows[0][place : place + 2]
        if separator == " " and is_date(before) and is_date(after):
            return "T"
        if separator == " " and split_number(before) and find_unit(after):
            return "\v"  # white space, but no separator
        pairs = (f"{row[place]}{separator}{row[place + 1]}" for row in rows)
        fitting = sum(_SPLIT_DECIMAL.fullmatch(pair) is not None for pair in pairs)
        return "." if fitting >= 0.9 * len(rows) else None

    joints: dict[int, str] = {}
    possible = [joint_at(place) for place in range(len(rows[0]) - 1)]
    for place, character in reversed(list(enumerate(possible))):
        if character and place + 1 not in joints:
            joints[place] = character
        elif character and not (place and possible[place - 1]) and not is_date(rows[0][place]):
            return ()  # `20,773,196` is 20 and 773.196, or 20.773 and 196
    return tuple(joints.items())
