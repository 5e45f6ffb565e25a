"""A resumed sweep leaves the run that was cut off beside the one that replaced it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from xiyolo_host.results import Result


def without_superseded(results: Sequence[Result]) -> list[Result]:
    """Leaves out each unfinished run that has a finished repeat, which then says so."""
    finished = [(index, result) for index, result in enumerate(results) if result.stopped_by]
    kept = dict(enumerate(results))
    for index, result in enumerate(results):
        if result.stopped_by or not result.run_file:
            continue
        if repeats := [at for at, other in finished if _repeats(other, result)]:
            del kept[index]
            repeat, name = kept[repeats[-1]], Path(result.run_file).name
            note = f"Its unfinished run {name} was passed over."
            kept[repeats[-1]] = replace(repeat, warnings=(*repeat.warnings, note))
    return list(kept.values())


def _repeats(finished: Result, unfinished: Result) -> bool:
    # A run that ended before its start has not recorded its pace.
    unknown = ("fps", "sustained_s") if unfinished.error else ()
    return finished.model_sha256 == unfinished.model_sha256 and not (
        finished.conditions.differences(unfinished.conditions, apart_from=unknown)
    )
