"""The end of a table: a summary below it, and a last line that its writer did not finish."""

import re

from xiyolo_estimator.tables.cells import is_missing, is_value
from xiyolo_estimator.tables.layout import Layout

_MAX_SUMMARY_ROWS = 60
_ROWS_TO_JUDGE_BY = 5
_SUMMARY_LABEL = re.compile(
    r"\W*((grand |sub)?totals?|sum|summary|statistics|mean|average|avg|median|min(imum)?"
    r"|max(imum)?|std ?dev|count)( [^\W\d_]+)*\W*",
    re.IGNORECASE,
)


def without_summary(
    rows: list[tuple[int, list[str]]], layout: Layout
) -> list[tuple[int, list[str]]]:
    """The rows before a labelled summary, and before any closing lines of prose."""
    leading = layout.columns[0].sample
    starts_with_value = 2 * sum(map(is_value, leading[:20])) > len(leading[:20])

    def is_remark(cells: list[str]) -> bool:
        if layout.width > 1 and not any(cells[1:]) and (starts_with_value or len(cells) == 1):
            return not is_value(cells[0])
        return starts_with_value and not is_missing(cells[0]) and not re.search(r"\d", cells[0])

    def is_label(cells: list[str]) -> bool:
        return bool(_SUMMARY_LABEL.fullmatch(next(filter(None, cells))[:100]))

    # A label ends the table unless data go on below it. One row of figures may be its own.
    end = len(rows)
    data_below = 0
    for index in range(len(rows) - 1, max(0, len(rows) - _MAX_SUMMARY_ROWS), -1):
        line, cells = rows[index]
        stands_apart = line > rows[index - 1][0] + 1 and is_remark(cells)
        is_heading = (is_label(cells) or stands_apart) and not any(map(is_value, cells))
        if is_heading or (not data_below and (is_label(cells) or is_remark(cells))):
            end, data_below = index, 0
        elif not is_remark(cells) and (data_below := data_below + 1) > 1:
            break
    return rows[:end]


def without_cut_off_line(lines: bytes, separator: str) -> bytes:
    """Drop an unended last line that has fewer cells, or a shorter last cell, than those above."""
    *above, last = lines.rstrip(b"\0").splitlines()[-50:] or [b""]
    rows = [line.split(separator.encode()) for line in above if re.match(rb"\W*\d", line)]
    if lines.endswith((b"\n", b"\r")) or len(rows) < _ROWS_TO_JUDGE_BY:
        return lines
    cells = last.split(separator.encode())
    # A cut among the decimals does no harm. One before them, or in an exponent or unit, does.
    has_letters = all(re.search(rb"[A-Za-z]", row[-1]) for row in rows)
    is_short = len(cells[-1]) < min(len(row[-1]) for row in rows)
    is_cut = is_short and (has_letters or not re.search(rb"[.,]", cells[-1]))
    if is_cut or len(cells) < len(rows[-1]) or last.count(b'"') % 2:
        return lines[: lines.rfind(last)]
    return lines
