"""Short names that tell a set of results apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from xiyolo_host.results import Result

# The conditions that may tell two results of one model apart, with the way each is written.
_TELLING = {
    "delegate": "{}",
    "precision": "{}",
    "board": "{}",
    "threads": "{} threads",
    "fps": "{:g} fps",
    "sustained_s": "sustained {:g} s",
    "cpu_mode": "{}",
    "runner": "{}",
}


def labels_of(results: Sequence[Result]) -> list[str]:
    """One for each result, all different. A simulated result's says so."""
    short = _short_names({result.model for result in results})
    of_model = defaultdict(list)
    for result in results:
        of_model[result.model].append(result.conditions)
    varying = {
        model: [name for name in _TELLING if len({getattr(each, name) for each in all_}) > 1]
        for model, all_ in of_model.items()
    }
    labels = []
    for result in results:
        values = {name: getattr(result.conditions, name) for name in varying[result.model]}
        parts = [result.segment, *(_TELLING[n].format(v) for n, v in values.items() if v)]
        notes = ", ".join(filter(None, [*parts, "simulated" * result.simulated]))
        labels.append(f"{short[result.model]} ({notes})" if notes else short[result.model])
    counts, seen = Counter(labels), Counter[str]()
    for index, label in enumerate(labels):
        seen[label] += 1
        labels[index] = f"{label} #{seen[label]}" if counts[label] > 1 else label
    return labels


def _short_names(models: set[str]) -> dict[str, str]:
    """Paths without the folders, or the file's name, that all of them share."""
    parts = {model: PurePath(model).parts for model in models}
    paths = [each for each in parts.values() if len(each) > 1]
    levels = zip(*(each[:-1] for each in paths), strict=False)
    folders = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    last = -1 if len(paths) > 1 and len({each[-1] for each in paths}) == 1 else None
    return {
        model: "/".join(each[folders:last]).replace("//", "/") or model if len(each) > 1 else model
        for model, each in parts.items()
    }
