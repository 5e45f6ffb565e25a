"""Making the splits that a data set lacks: once, seeded, in runs of frames."""

import itertools
import math
import os
import random
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from xiyolo_search.datasets.files import frame_order
from xiyolo_search.datasets.leaks import without_leaks
from xiyolo_search.datasets.samples import Sample, Splits
from xiyolo_search.datasets.saved_splits import load_splits, save_splits

_HELD_OUT_SHARE = 0.15  # each of val and test
_RUN_SHARE = 0.05  # a sequence too long to hold out whole is cut into runs of this share
_SHUFFLES = 20
_LABEL_STUDIO_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # random, before each uploaded file's name
_ROBOFLOW_ENDING = re.compile(r"(_[a-zA-Z]+)?\.rf\.\w+$")  # differs among augmented copies

_Sequence = list[list[str]]  # frames, each the names of an image and of its copies


def complete_splits(splits: Splits, root: Path) -> tuple[Splits, list[str]]:
    """Splits with no held-out image in train, and a val split if there is a train split."""
    splits, notes = without_leaks(splits)
    if "train" in splits and "val" not in splits:
        missing = ["val"] if "test" in splits else ["val", "test"]
        made, note = _hold_out(splits["train"], missing, root)
        splits |= made
        notes += note
    return {name: splits[name] for name in ("train", "val", "test") if splits.get(name)}, notes


def _hold_out(samples: list[Sample], missing: list[str], root: Path) -> tuple[Splits, list[str]]:
    by_name = {Path(os.path.relpath(sample.path, root)).as_posix(): sample for sample in samples}
    saved, file = load_splits(root), None
    if new := by_name.keys() - saved.keys():
        saved |= _join_neighbours(_sequences(list(by_name)), saved)
        loose = [name for name in by_name if name not in saved]
        sequences = _sequences(loose)
        if len(loose) > _HELD_OUT_SHARE * len(by_name) and sum(map(len, sequences)) > len(missing):
            saved |= _draw(_runs(sequences), by_name, missing)
        elif len(loose) == len(by_name):
            return {}, [f"Too few images to hold any out for validation: {len(samples)}."]
        else:
            saved |= dict.fromkeys(loose, "train")
        file = save_splits(root, saved)

    splits: Splits = {name: [] for name in ("train", *missing)}
    for name, sample in by_name.items():
        # Once the user brings a test split, images that were held out as one stay held out.
        splits[saved[name] if saved[name] in splits else "val"].append(sample)
    counts = ", ".join(f"{len(members)} {name}" for name, members in splits.items())
    note = f"With no val split given, {len(new)} images were dealt into splits, now {counts}."
    return splits, [f"{note} Saved in {file}."] if new else []


def _sequences(names: list[str]) -> list[_Sequence]:
    """Names that are alike up to their last number, in order."""
    paths = list(map(PurePosixPath, names))
    stems = [_ROBOFLOW_ENDING.sub("", path.stem) for path in paths]
    prefixes = [_LABEL_STUDIO_PREFIX.match(stem) for stem in stems]
    if all(prefixes) and not all(stem[:8].isdigit() for stem in stems):  # not dates
        stems = [_LABEL_STUDIO_PREFIX.sub("", stem) for stem in stems]
    frames = defaultdict(list)
    for name, path, stem in zip(names, paths, stems, strict=True):
        frames[f"{path.parent}/{stem}"].append(name)
    sequences = defaultdict(list)
    for frame in sorted(frames, key=frame_order):
        sequences[re.sub(r"\d+(?=[^\d/]*$)", "", frame)].append(frames[frame])
    return list(sequences.values())


def _runs(sequences: list[_Sequence]) -> list[list[str]]:
    """Stretches of neighbouring frames: long sequences are cut, and very short ones joined."""
    frame_count = sum(map(len, sequences))
    run_frames = math.ceil(_RUN_SHARE * frame_count)
    runs: list[_Sequence] = []
    for sequence in sequences:
        if len(sequence) > _HELD_OUT_SHARE * frame_count:
            runs += [sequence[i : i + run_frames] for i in range(0, len(sequence), run_frames)]
        elif runs and len(runs[-1]) + len(sequence) <= run_frames:
            runs[-1] += sequence
        else:
            runs.append(list(sequence))
    return [list(itertools.chain(*run)) for run in runs]


def _draw(runs: list[list[str]], by_name: dict[str, Sample], missing: list[str]) -> dict[str, str]:
    """Of a few seeded shuffles of the runs, the one that spreads the classes best."""
    classes = [{int(c) for name in run for c in by_name[name].classes} for run in runs]

    def deal(seed: int) -> dict[str, list[int]]:
        order = random.Random(seed).sample(range(len(runs)), len(runs))
        dealt: dict[str, list[int]] = {}
        for position, split in enumerate(missing):
            dealt[split], wanted = [], _HELD_OUT_SHARE * sum(map(len, runs))
            while not dealt[split] or (
                wanted > len(runs[order[-1]]) / 2 and len(order) > len(missing) - position
            ):
                dealt[split].append(order.pop())
                wanted -= len(runs[dealt[split][-1]])
        return {"train": order, **dealt}

    def classes_covered(dealt: dict[str, list[int]]) -> tuple[int, int]:
        train, *held_out = (len(set().union(*(classes[i] for i in r))) for r in dealt.values())
        return train, min(held_out)

    best = max(map(deal, range(_SHUFFLES)), key=classes_covered)
    return {name: split for split, dealt in best.items() for i in dealt for name in runs[i]}


def _join_neighbours(sequences: list[_Sequence], saved: dict[str, str]) -> dict[str, str]:
    """The splits of new copies of a known frame, and of new frames between known ones."""
    joined: dict[str, str] = {}
    for sequence in sequences:
        known = [next((saved[name] for name in frame if name in saved), None) for frame in sequence]
        last_known = max((position for position, split in enumerate(known) if split), default=-1)
        split = None
        for frame, known_split in zip(sequence[: last_known + 1], known, strict=False):
            if split := known_split or split:
                joined |= {name: split for name in frame if name not in saved}
    return joined
