from dataclasses import replace

import numpy as np
import pytest
import torch

from xiyolo_search.networks.size import Size
from xiyolo_search.training.augmentation import Scene, augment
from xiyolo_search.training.batches import Batches, Scenes
from xiyolo_search.training.processes import Processes
from xiyolo_search.training.settings import Schedule

SIZE = Size(64, 96)


@pytest.mark.parametrize("sources", [1, 4])
def test_boxes_stay_on_their_objects(sources):
    image = np.zeros((100, 120, 3), np.uint8)
    image[30:60, 20:70, 0] = 255
    scene = Scene(image, np.array([[20.0, 30, 70, 60]]), np.array([2]))
    checked = 0
    for seed in range(50):
        view = augment([scene] * sources, SIZE, np.random.default_rng(seed))
        red = view.image[..., 0].astype(int) - view.image[..., 1] > 60
        assert view.image.shape == (*SIZE, 3)
        assert (view.labels == 2).all()
        for box in view.boxes:
            left, top, right, bottom = box.round().astype(int)
            assert red[top + 1 : bottom - 1, left + 1 : right - 1].all()
            if sources == 1:
                rows, columns = np.nonzero(red)
                found = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
                assert found == pytest.approx(box, abs=0.9)
            checked += 1
    assert checked >= 45


def test_large_images_shrink_with_their_boxes_and_ignored_boxes_are_left_out(shapes):
    sample = next(sample for sample in shapes.split("train") if len(sample.boxes) == 2)
    scene = Scenes([replace(sample, ignore=np.array([True, False]))], Size(32, 96))[0]
    assert scene.image.shape == (32, 48, 3)
    np.testing.assert_allclose(scene.boxes, sample.boxes[1:] / 2)
    assert scene.labels == sample.classes[1:]


def test_processes_split_the_batch_that_one_would_get(shapes):
    scenes = Scenes(shapes.split("train"), SIZE)

    def images(processes):
        return Batches(scenes, Schedule(2, 8, 16), lambda _: SIZE, 0, processes)[5].images

    for rank in (0, 1):
        assert torch.equal(images(Processes(rank, 2, 2)), images(Processes())[rank::2])


def test_an_epoch_shows_every_image():
    scenes = [
        Scene(np.zeros((*SIZE, 3), np.uint8), np.array([[40.0, 24, 56, 40]]), np.array([index]))
        for index in range(22)
    ]
    schedule = Schedule.of(epochs=10, batch=4, images=22, processes=1)
    batches = Batches(scenes, schedule, lambda _: SIZE, 0, Processes())
    last_epoch = range(schedule.steps - schedule.steps_an_epoch, schedule.steps)
    shown = torch.cat([batches[step].targets.label for step in last_epoch])
    assert set(shown.tolist()) == set(range(22))
