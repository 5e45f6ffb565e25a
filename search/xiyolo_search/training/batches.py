"""Training batches. Each follows from the seed and its step alone, so a run resumes exactly."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from xiyolo_search.datasets import Letterbox, Sample, load_image, resize
from xiyolo_search.networks.size import Size
from xiyolo_search.training.assigner import Targets
from xiyolo_search.training.augmentation import Scene, augment
from xiyolo_search.training.processes import Processes
from xiyolo_search.training.settings import Schedule

CACHE_BYTES = 2 << 30


class Batch(NamedTuple):
    images: Tensor  # uint8 (N, height, width, 3)
    targets: Targets


class Scenes:
    """A split's images, shrunk to fit `size`. Those past CACHE_BYTES stream from disk."""

    def __init__(self, samples: Sequence[Sample], size: Size) -> None:
        self._samples, self._size = samples, size
        cached = range(min(len(samples), CACHE_BYTES // (3 * size.height * size.width)))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            self._cache = list(pool.map(self._read, cached))

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> Scene:
        return self._cache[index] if index < len(self._cache) else self._read(index)

    def _read(self, index: int) -> Scene:
        sample = self._samples[index]
        height, width = Letterbox((sample.height, sample.width), self._size).scaled_size
        image = load_image(sample.path, may_shrink_by=sample.height / height)
        boxes = sample.boxes[~sample.ignore]
        if width < sample.width:
            image = resize(image, (height, width))
            boxes = boxes * ([width / sample.width, height / sample.height] * 2)
        return Scene(image, boxes, sample.classes[~sample.ignore])


class Batches(Dataset):
    """This process's share of each step's images, augmented."""

    def __init__(
        self,
        scenes: Scenes,
        schedule: Schedule,
        size_at: Callable[[int], Size],
        seed: int,
        processes: Processes,
    ) -> None:
        self._scenes, self._schedule, self._size_at = scenes, schedule, size_at
        self._seed, self._processes = seed, processes

    def __getitem__(self, step: int) -> Batch:
        count, batch, size = len(self._scenes), self._schedule.batch, self._size_at(step)
        epoch, position = divmod(step, self._schedule.steps_an_epoch)
        scenes = []
        for slot in range(self._processes.rank, batch, self._processes.total):
            random = np.random.default_rng([self._seed, step, slot + 1])
            indices = [_order(self._seed, epoch, count)[(position * batch + slot) % count]]
            if self._schedule.has_mosaic(step):
                indices = list(random.permutation([*indices, *random.integers(count, size=3)]))
            scenes.append(augment([self._scenes[index] for index in indices], size, random))
        images, boxes, labels = zip(*scenes, strict=True)
        owners = np.repeat(np.arange(len(scenes)), [len(each) for each in labels])
        columns = owners, np.concatenate(labels), np.concatenate(boxes)
        return Batch(torch.from_numpy(np.stack(images)), Targets(*map(torch.from_numpy, columns)))

    def from_step(self, step: int, device: torch.device) -> Iterable[Batch]:
        """On a CPU, workers would only take cores from the network."""
        on_gpu = device.type == "cuda"
        return DataLoader(
            self,
            batch_size=None,
            sampler=range(step, self._schedule.steps),
            num_workers=self._processes.spare_cores if on_gpu else 0,
            pin_memory=on_gpu,
        )


@lru_cache(maxsize=1)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
