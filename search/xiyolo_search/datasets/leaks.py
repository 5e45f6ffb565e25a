"""Keeping held-out images out of train."""

import filecmp
from collections import defaultdict

from xiyolo_search.datasets.samples import Sample, Splits


def without_leaks(splits: Splits) -> tuple[Splits, list[str]]:
    """The splits that are left with any image, and notes on what was found."""
    splits = {name: list({s.path: s for s in samples}.values()) for name, samples in splits.items()}
    train, val, test = (splits.get(name, []) for name in ("train", "val", "test"))
    notes = []
    for name, held_out in (("test", test), ("val", val)):
        if not (repeats := _repeats(train, held_out)):
            continue
        if len(repeats) == len(train):
            repeated = set(repeats.values())
            held_out[:] = [sample for sample in held_out if sample not in repeated]
            notes.append(f"The {name} split repeats all of train; those images are for train only.")
        else:
            train[:] = [sample for sample in train if sample not in repeats]
            notes.append(f"Images in both train and {name}, left out of train: {len(repeats)}.")
    if repeats := _repeats(val, test):
        notes.append(f"Images in both val and test, so test scores are optimistic: {len(repeats)}.")
    return {name: samples for name, samples in splits.items() if samples}, notes


def _repeats(samples: list[Sample], others: list[Sample]) -> dict[Sample, Sample]:
    """The samples whose image, or a copy of the same name, is among the others."""
    alike = defaultdict(list)
    for other in others:
        alike[other.path.name, other.path.stat().st_size].append(other)
    return {
        sample: other
        for sample in samples
        for other in alike.get((sample.path.name, sample.path.stat().st_size), [])
        if sample.path == other.path or filecmp.cmp(sample.path, other.path, shallow=False)
    }
