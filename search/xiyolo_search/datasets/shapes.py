"""A generated data set that a tiny detector learns in seconds."""

from pathlib import Path

import cv2
import numpy as np

from xiyolo_estimator.files import write_atomically

SHAPE_NAMES = ("disc", "square", "triangle")
_COLOURS_BGR = np.array([(60, 60, 225), (60, 215, 60), (235, 110, 60)])


def write_shapes_dataset(
    folder: Path,
    train_images: int = 128,
    held_out_images: int = 32,
    size: tuple[int, int] = (96, 128),
    seed: int = 0,
) -> Path:
    """Write train, val and test images of (height, width) in YOLO layout; returns data.yaml."""
    counts = {"train": train_images, "val": held_out_images, "test": held_out_images}
    for split_number, (split, count) in enumerate(counts.items()):
        random = np.random.default_rng([seed, split_number])
        for number in range(count):
            image, labels = _draw_scene(size, random)
            encoded = cv2.imencode(".jpg", image)[1].tobytes()
            write_atomically(folder / "images" / split / f"{number:04d}.jpg", encoded)
            write_atomically(folder / "labels" / split / f"{number:04d}.txt", labels)
    lines = [f"{split}: images/{split}" for split in counts]
    description = folder / "data.yaml"
    write_atomically(description, "\n".join([*lines, f"names: [{', '.join(SHAPE_NAMES)}]\n"]))
    return description


def _draw_scene(size: tuple[int, int], random: np.random.Generator) -> tuple[np.ndarray, str]:
    """One to three shapes on noise, each in its own quarter so that none hides another."""
    height, width = size
    image = (random.integers(20, 70, 3) + random.integers(0, 30, (*size, 3))).astype(np.uint8)
    labels = ""
    for quarter in random.permutation(4)[: random.integers(1, 4)]:
        shape = int(random.integers(len(SHAPE_NAMES)))
        radius = int(min(size) * random.uniform(0.11, 0.22))
        x = int(quarter % 2 * (width // 2) + random.integers(radius, width // 2 - radius))
        y = int(quarter // 2 * (height // 2) + random.integers(radius, height // 2 - radius))
        colour = (_COLOURS_BGR[shape] + random.integers(-20, 21, 3)).tolist()
        left, top, right, bottom = x - radius, y - radius, x + radius, y + radius
        if SHAPE_NAMES[shape] == "disc":
            cv2.circle(image, (x, y), radius, colour, cv2.FILLED)
        elif SHAPE_NAMES[shape] == "square":
            cv2.rectangle(image, (left, top), (right, bottom), colour, cv2.FILLED)
        else:
            cv2.fillConvexPoly(image, np.array([(x, top), (right, bottom), (left, bottom)]), colour)
        side = 2 * radius + 1
        box = (x + 0.5) / width, (y + 0.5) / height, side / width, side / height
        labels += f"{shape} {' '.join(f'{value:.6f}' for value in box)}\n"
    return image, labels
