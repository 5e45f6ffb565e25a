"""Results as a DataFrame, and as CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_host.results import Result

_NESTED = ("conditions", "details", "warnings", "evidence")
HEADER_START = b"model,device,delegate,"
_FORMULA_STARTS = ("=", "+", "-", "@")


def results_frame(results: Iterable[Result]) -> pd.DataFrame:
    """One row a result: its figures, then its conditions, then its warnings."""
    rows = []
    for result in results:
        values = result.to_json()
        row = {name: value for name, value in values.items() if name not in _NESTED}
        row |= {name: value for name, value in values["conditions"].items() if name not in row}
        rows.append(row | {"warnings": " ".join(result.warnings)})
    if not rows:
        return pd.DataFrame(columns=[f.name for f in fields(Result) if f.name not in _NESTED])
    return pd.DataFrame(rows).astype({"inferences": "Int64", "threads": "Int64"})


def write_results_csv(results: Iterable[Result], path: Path) -> None:
    """Replaces an earlier table of results, but no other file, such as the log that was read."""
    text = csv_text(results_frame(results))
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(len(HEADER_START))
        if start not in (b"", HEADER_START):
            raise XiyoloError(f"{path} holds something other than results. Choose another name.")
    write_atomically(path, text)


def csv_text(frame: pd.DataFrame) -> str:
    return str(frame.astype(object).map(_as_text).to_csv(index=False, lineterminator="\r\n"))


def _as_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
