"""Reads a table whose column names are known, and refuses any cell that it cannot read."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.body import Kind, read_rows
from xiyolo_estimator.tables.layout import Column, Layout, find_layout
from xiyolo_estimator.tables.units import words_of


def read_columns(
    path: str | Path,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    optional: Collection[str] = (),
) -> pd.DataFrame:
    """The named columns, under the names given here, indexed by their line in the file.

    Names match whatever their case and punctuation. An `optional` column may be absent, and is
    then left out, or have empty cells, which are "" or NaN.
    """
    kinds: dict[str, Kind] = {n: "text" if n in text else "number" for n in (*text, *numbers)}
    keys = {name_key(name) for name in kinds}
    layout = find_layout(Path(path), lambda row: len(keys & set(map(name_key, row))) > 1)
    found = {name: column for name in kinds if (column := find_column(layout, name))}
    if absent := [name for name in kinds if name not in found and name not in optional]:
        has = f"Its columns are {layout.listing()}." if layout.header else "It has no header."
        raise XiyoloError(f"{path} has no column {', '.join(map(repr, absent))}. {has}")
    frame = read_strictly(
        layout,
        {column: kinds[name] for name, column in found.items()},
        optional=[column for name, column in found.items() if name in optional],
    )
    return frame.set_axis(list(found), axis="columns")


def name_key(name: str) -> str:
    """What two spellings of one name share: `Net (mJ)` and `net_mj` both give `netmj`."""
    return "".join(words_of(name[:200])).replace("%", "")


def find_column(layout: Layout, name: str) -> Column | None:
    exact = [column for column in layout.columns if column.name == name]
    alike = exact or [c for c in layout.columns if name_key(c.name) == name_key(name)]
    if len(alike) > 1:
        raise XiyoloError(f"{layout.path} has {len(alike)} columns named {name!r}. Keep one.")
    return alike[0] if alike else None


def read_strictly(
    layout: Layout, kinds: Mapping[Column, Kind], optional: Collection[Column] = ()
) -> pd.DataFrame:
    """The columns in the order given, by line. The first bad or empty cell is an error."""
    parts = []
    for rows in read_rows(layout, kinds):
        faults = rows.faults[:]
        for column, values in rows.values.items():
            if kinds[column] == "text":
                if any("\ufffd" in value for value in set(values)):
                    raise XiyoloError(f"{layout.path} is not UTF-8 text. Save it as CSV UTF-8.")
                bad = (values == "") & (column not in optional)
            else:
                bad = np.isinf(values) if column in optional else ~np.isfinite(values)
            if bad.any():
                faults.append((rows.lines[bad.argmax()], f"{column.name!r} has no usable value"))
        if faults:
            line, fault = min(faults, key=lambda fault: fault[0])
            raise XiyoloError(f"{layout.path}, line {line}: {fault}. Correct or remove the line.")
        index = pd.Index(rows.lines, name="line", dtype=np.int64)
        parts.append(pd.DataFrame(dict(enumerate(rows.values.values())), index=index))
    if not any(map(len, parts)):
        raise XiyoloError(f"{layout.path} has no rows below its header.")
    return pd.concat([part for part in parts if len(part)])
