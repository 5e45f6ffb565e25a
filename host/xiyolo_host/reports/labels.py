"""Short names that tell a set of results apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from xiyolo_host.conditions import Conditions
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
    varying = {model: _telling(conditions) for model, conditions in of_model.items()}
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


def _telling(conditions: list[Conditions]) -> list[str]:
    """The conditions that each tell more of these apart than the ones before."""
    names: list[str] = []
    kinds = 1
    for name in _TELLING:
        with_it = len({tuple(getattr(each, n) for n in (*names, name)) for each in conditions})
        if with_it > kinds:
            names, kinds = [*names, name], with_it
    return names


def _short_names(models: set[str]) -> dict[str, str]:
    """A file's name; its folder's where several files share one; else the whole path."""
    paths = {model: PurePath(model) for model in models}
    names = Counter(path.name for path in paths.values())
    short = {
        model: path.name if names[path.name] == 1 else path.parent.name
        for model, path in paths.items()
    }
    counts = Counter(short.values())
    return {model: name if name and counts[name] == 1 else model for model, name in short.items()}
