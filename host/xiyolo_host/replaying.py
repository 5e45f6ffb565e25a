"""Analyses run files and other tools' power logs."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.results import Result
from xiyolo_host.runs.reading import is_run_file
from xiyolo_host.runs.repeats import without_superseded
from xiyolo_host.traces.log import NotALogError
from xiyolo_host.traces.options import LogOptions, as_texts

_FOLDER_MARKS = "marks.csv"


def replay(
    paths: str | Path | Iterable[str | Path], options: LogOptions | None = None
) -> list[Result]:
    """One result for each run file or segment of a log, in the order of `paths`.

    A folder stands for its run files or, if it has none, for its logs with their `marks.csv`.
    A file that cannot be read gives a result with `error` set, and the others go on.
    """
    if hasattr(paths, "columns"):
        raise UsageError("replay reads files. For a DataFrame, see `summarise` in docs/method.md.")
    options = options or LogOptions()
    files, marks, names = as_texts(paths), options.marks_files, as_texts(options.name)
    if len(marks) not in (0, 1, len(files)):
        raise UsageError(
            f"Give --marks once, or once for each of {len(files)} files, not {len(marks)} times."
        )
    if len(names) not in (0, len(files)):
        raise UsageError(f"Give one --name for each of {len(files)} files, not {len(names)}.")
    results = []
    for index, file in enumerate(files):
        own = replace(options, marks=marks[index]) if len(marks) > 1 else options
        for result in _replay_one(file, own):
            results.append(replace(result, model=names[index]) if names else result)
    return results


def _replay_one(name: str, options: LogOptions, *, in_folder: bool = False) -> list[Result]:
    path = Path(name)
    try:
        if path.is_dir():
            return _replay_folder(path, options)
        if is_run_file(path):
            return [_replay_run_file(path, options)]
        from xiyolo_host.traces.results import results_of_log  # run files need no pandas

        return results_of_log(name, options)
    except XiyoloError as error:
        is_other_file = in_folder and isinstance(error, NotALogError)
        return [] if is_other_file else [Result(name, error=str(error))]
    except OSError as error:
        return [Result(name, error=f"{error.filename or name}: {error.strerror or error}.")]


def _replay_run_file(path: Path, options: LogOptions) -> Result:
    from xiyolo_host.runs.result import result_of_run_file

    result = result_of_run_file(path, gain=options.gain)
    if options.marks_files or options.inferences:
        unused = "A run file has its own marks, so --marks and --inferences were not used for it."
        return _warned(result, unused)
    return result


def _replay_folder(folder: Path, options: LogOptions) -> list[Result]:
    if run_files := run_files_in(folder):
        return without_superseded([r for p in run_files for r in _replay_one(str(p), options)])
    from xiyolo_host.traces.formats import SUFFIXES

    logs = _files_in(folder, *SUFFIXES)
    marks = [path for path in logs if path.name.lower() == _FOLDER_MARKS]
    if marks and not options.marks_files:
        options = replace(options, marks=marks[0])
    found = {p: _replay_one(str(p), options, in_folder=True) for p in logs if p not in marks}
    results = [result for of_file in found.values() for result in of_file]
    if not results:
        raise XiyoloError(f"{folder} holds no run files or power logs. Subfolders are not read.")
    if others := [path.name for path, of_file in found.items() if not of_file]:
        results[0] = _warned(results[0], f"No power readings were found in {', '.join(others)}.")
    return results


def run_files_in(folder: Path) -> list[Path]:
    return _files_in(folder, ".jsonl")


def _files_in(folder: Path, *suffixes: str) -> list[Path]:
    files = sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    return [path for path in files if path.name.lower().removesuffix(".gz").endswith(suffixes)]


def _warned(result: Result, warning: str) -> Result:
    return replace(result, warnings=(*result.warnings, warning))
