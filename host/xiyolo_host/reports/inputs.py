"""What `compare` and `report` read: whatever `replay` does, and saved `--json` results."""

import json
from collections.abc import Iterable
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from typing import Any, get_args, get_origin

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.conditions import Conditions
from xiyolo_host.replaying import replay
from xiyolo_host.results import Result
from xiyolo_host.traces.options import LogOptions, as_texts

MOST_JSON_BYTES = 64 * 2**20
_LARGEST_NUMBER = 1e30


def load_results(
    paths: str | Path | Iterable[str | Path], options: LogOptions | None = None
) -> list[Result]:
    """Results in the order of `paths`. A file that cannot be read gives one with `error` set."""
    results: list[Result] = []
    for is_saved, some in groupby(as_texts(paths), lambda name: name.lower().endswith(".json")):
        if is_saved:
            results += [result for name in some for result in _read_saved(name)]
        else:
            results += replay(some, options)
    return results


def _read_saved(name: str) -> list[Result]:
    path = Path(name)
    try:
        if path.stat().st_size > MOST_JSON_BYTES:
            raise XiyoloError(f"it is larger than {MOST_JSON_BYTES >> 20} MB")
        document = json.loads(path.read_bytes())
        if not document:
            raise XiyoloError("it is empty")
        return [_result(each) for each in (document if isinstance(document, list) else [document])]
    except OSError as error:
        return [Result(name, error=f"{name}: {error.strerror}.")]
    except (XiyoloError, ValueError, RecursionError) as error:
        reason = f"{name} is not the --json output of `measure` or `replay`: {error}."
        return [Result(name, error=reason)]


def _result(saved: Any) -> Result:
    if not isinstance(saved, dict) or not {"model", "net_mj", "total_mj"} <= saved.keys():
        raise XiyoloError("each result needs the keys model, net_mj and total_mj")
    conditions, warnings = saved.get("conditions") or {}, saved.get("warnings") or []
    if not isinstance(conditions, dict) or not isinstance(warnings, list):
        raise XiyoloError("its conditions or warnings are damaged")
    # A result that was typed by hand may give these beside its figures only.
    outer = {name: saved[name] for name in ("delegate", "precision", "simulated") if name in saved}
    result = Result(
        **_checked(Result, saved, apart_from=("conditions", "warnings", "evidence")),
        conditions=Conditions(**_checked(Conditions, outer | conditions)),
        warnings=tuple(map(str, warnings)),
    )
    for name in ("net_mj", "total_mj"):
        figures = [getattr(result, name + end) for end in ("_low", "", "_high")]
        known = [figure for figure in figures if figure is not None]
        if known not in (figures, figures[1:2], []) or known != sorted(known):
            raise XiyoloError(f"{name} of {result.model} does not lie within its interval")
    return result


def _checked(kind: type, saved: dict[str, Any], apart_from: Iterable[str] = ()) -> dict[str, Any]:
    """The values of the dataclass's fields. Keys that a later release added are passed over."""
    values = {}
    for field in fields(kind):
        if field.name in saved and field.name not in apart_from:
            value = saved[field.name]
            types: Any = dict if get_origin(field.type) is dict else field.type
            is_number = float in (types, *get_args(types)) and isinstance(value, int | float)
            if not (abs(value) < _LARGEST_NUMBER if is_number else isinstance(value, types)):
                raise XiyoloError(f"{field.name} cannot be {str(value)[:40]!r}")
            values[field.name] = value
    return values
