"""Keeping splits apart, and making the missing ones: once, seeded, in runs of frames."""

import hashlib
import itertools
import json
import math
import os
import random
import re
from collections import defaultdict
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.datasets.files import frame_order
from xiyolo_search.datasets.samples import Sample

SPLITS_FILE = "xiyolo-splits.json"
_FORMAT_VERSION = 1
_HELD_OUT_SHARE = 0.15  # each of val and test
_RUN_SHARE = 0.05  # a sequence too long to hold out whole is cut into runs of this share
_SHUFFLES = 20
# What Label Studio puts before a file's name, and Roboflow after it on each augmented copy.
_ADDED_BY_EXPORT = re.compile(r"^(?=\d*[a-f])[0-9a-f]{8}-|(_[a-zA-Z]+)?\.rf\.\w+$")

Splits = dict[str, list[Sample]]


def complete_splits(splits: Splits, root: Path) -> tuple[Splits, list[str]]:
    """Splits with no held-out image in train, and a val split if there is a train split."""
    splits, notes = _separate(splits)
    if "train" in splits and "val" not in splits:
        missing = ["val"] if "test" in splits else ["val", "test"]
        made, note = _hold_out(splits["train"], missing, root)
        splits |= made
        notes += note
    return {name: splits[name] for name in ("train", "val", "test") if splits.get(name)}, notes


def _separate(splits: Splits) -> tuple[Splits, list[str]]:
    by_file = {
        name: {_file_identity(sample.path): sample for sample in samples}
        for name, samples in splits.items()
        if samples
    }
    notes = []
    for name in ("val", "test"):
        train, held_out = by_file.get("train", {}), by_file.get(name, {})
        if not (repeated := train.keys() & held_out.keys()):
            continue
        if len(repeated) == len(train):
            by_file["train"] |= by_file.pop(name)
            notes.append(f"The {name} split repeats all of train, so it is not used as given.")
        else:
            by_file["train"] = {key: train[key] for key in train if key not in repeated}
            notes.append(f"Images in both train and {name}, left out of train: {len(repeated)}.")
    if shared := by_file.get("val", {}).keys() & by_file.get("test", {}).keys():
        notes.append(f"Images in both val and test, so test scores are optimistic: {len(shared)}.")
    return {name: list(samples.values()) for name, samples in by_file.items()}, notes


def _file_identity(path: Path) -> tuple[int, int | Path]:
    """The same for all links to a file. Some network drives number no files."""
    status = path.stat()
    return status.st_dev, status.st_ino or path


def _hold_out(samples: list[Sample], missing: list[str], root: Path) -> tuple[Splits, list[str]]:
    by_name = {Path(os.path.relpath(sample.path, root)).as_posix(): sample for sample in samples}
    sequences = _sequences(list(by_name))
    file = _splits_file(root)
    saved = _read_saved(file) | _read_saved(root / SPLITS_FILE)
    if new := by_name.keys() - saved.keys():
        if len(new) < len(by_name):
            saved |= _extend(sequences, saved)
            verb = f"Added {len(new)} new images to the splits"
        elif sum(map(len, sequences)) > len(missing):
            saved |= _draw(sequences, by_name, missing)
            verb = f"No {' or '.join(missing)} split was given, so made from train"
        else:
            return {}, [f"{len(samples)} images are too few to hold any out for validation."]
        write_atomically(file, json.dumps({"version": _FORMAT_VERSION, "images": saved}, indent=1))

    splits: Splits = {name: [] for name in ("train", *missing)}
    for name, sample in by_name.items():
        # Once the user brings a test split, images that were held out as one stay held out.
        splits[saved[name] if saved[name] in splits else "val"].append(sample)
    counts = ", ".join(f"{len(members)} {name}" for name, members in splits.items())
    return splits, [f"{verb}: {counts}. Saved in {file}."] if new else []


def _sequences(names: list[str]) -> list[list[list[str]]]:
    """Sequences (names alike up to their last number) of frames (an image and its copies)."""
    frames = defaultdict(list)
    for name in names:
        path = Path(name)
        frames[f"{path.parent.as_posix()}/{_ADDED_BY_EXPORT.sub('', path.stem)}"].append(name)
    sequences = defaultdict(list)
    for frame in sorted(frames, key=frame_order):
        sequences[re.sub(r"\d+(?=[^\d/]*$)", "", frame)].append(frames[frame])
    return list(sequences.values())


def _draw(
    sequences: list[list[list[str]]], by_name: dict[str, Sample], missing: list[str]
) -> dict[str, str]:
    """Of a few seeded shuffles of runs, the one that spreads the classes best over the splits."""
    frame_count = sum(map(len, sequences))
    runs = []
    for sequence in sequences:
        is_short = len(sequence) <= _HELD_OUT_SHARE * frame_count
        length = len(sequence) if is_short else math.ceil(_RUN_SHARE * frame_count)
        for start in range(0, len(sequence), length):
            runs.append(list(itertools.chain(*sequence[start : start + length])))
    classes = [{int(c) for name in run for c in by_name[name].classes} for run in runs]

    def deal(seed: int) -> dict[str, list[int]]:
        order = random.Random(seed).sample(range(len(runs)), len(runs))
        dealt: dict[str, list[int]] = {}
        for position, split in enumerate(missing):
            dealt[split], wanted = [], _HELD_OUT_SHARE * len(by_name)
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


def _extend(sequences: list[list[list[str]]], saved: dict[str, str]) -> dict[str, str]:
    """New copies of a frame, and new frames between known ones, join them. The rest train."""
    extended = {}
    for sequence in sequences:
        known = [next((saved[name] for name in frame if name in saved), None) for frame in sequence]
        last_known = max((position for position, split in enumerate(known) if split), default=-1)
        split = "train"
        for position, frame in enumerate(sequence):
            split = known[position] or (split if position < last_known else "train")
            extended |= {name: split for name in frame if name not in saved}
    return extended


def _splits_file(root: Path) -> Path:
    """In the data set's folder or, if that is read-only, among the user's own data."""
    if os.access(root, os.W_OK):
        return root / SPLITS_FILE
    import platformdirs

    digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
    return platformdirs.user_data_path("xiyolo") / "splits" / f"{digest}.json"


def _read_saved(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    try:
        document = json.loads(file.read_bytes())
        if document["version"] > _FORMAT_VERSION:
            raise XiyoloError(f"{file} was written by a newer XiYOLO. Upgrade to read it.")
        if not set(document["images"].values()) <= {"train", "val", "test"}:
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError):
        raise XiyoloError(f"{file} is damaged. Restore it, or delete it to split anew.") from None
    return dict(document["images"])
