"""The checks of `optimize`, on a made-up device whose energy follows from a network's work."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.samples import Sample
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.optimizing.bench import Bench, Measured, Measurements
from xiyolo_host.optimizing.mission import Mission, Request
from xiyolo_host.optimizing.optimize import _calibrate
from xiyolo_host.optimizing.plan import make_plan
from xiyolo_host.optimizing.searching import SearchOptions
from xiyolo_host.optimizing.turn import Turn
from xiyolo_search.datasets import write_shapes_dataset
from xiyolo_search.networks.size import Size
from xiyolo_search.search.space import nano_skeleton
from xiyolo_search.search.space_features import table_of
from xiyolo_search.training.settings import Settings as TrainingSettings
from xiyolo_search.training.supernet import train_supernet

FIXED_MJ, NANO_WORK_MJ = 10, 10


@pytest.fixture
def mission(tmp_path, monkeypatch):
    nano_macs = table_of(nano_skeleton(Size(64, 64), 3)).macs

    def measured(_, genome):
        table = table_of(genome)
        net_mj = FIXED_MJ + NANO_WORK_MJ * table.macs / nano_macs
        return Measured(
            Sample("m", table, net_mj, 5.0, simulated=True), "", "cpu", "fp16", 1, False
        )

    monkeypatch.setattr(Measurements, "of_genome", measured)
    data = write_shapes_dataset(tmp_path / "data", 4, 2, size=(64, 64))

    def make(budget, only="drone", **limits):
        request = Request(data, budget, search=SearchOptions(**limits))
        return Mission(request, Bench("sim"), str(tmp_path / "out"), Turn(only))

    return make


def test_the_least_budget_that_is_named_is_accepted(mission):
    with pytest.raises(XiyoloError, match="least that is feasible") as refusal:
        make_plan(mission(0))
    least_mj = float(str(refusal.value).split("--budget ")[1].split()[0])
    assert make_plan(mission(least_mj)).budget_mj == least_mj


@pytest.mark.parametrize("limit", [0.001, float("nan")])
@pytest.mark.parametrize("name", ["max_latency_ms", "max_memory_mb"])
def test_other_limits_are_checked_too(mission, name, limit):
    with pytest.raises(XiyoloError, match=f"feasible is --{name.replace('_', '-')} "):
        make_plan(mission(15, **{name: limit}))


def test_a_supernet_serves_a_nearby_budget_and_a_far_one_is_refused(mission):
    first = mission(11)
    space = make_plan(first).space
    assert make_plan(mission(13)).space != space
    train_supernet(space, first.dataset, first.supernet, TrainingSettings(epochs=1))
    assert make_plan(mission(13)).space == space
    with pytest.raises(XiyoloError, match="another --out"):
        make_plan(mission(100))


def test_a_supernet_under_way_decides_the_space(mission):
    first = mission(11)
    space = make_plan(replace(first, request=replace(first.request, space="full"))).space
    train_supernet(space, first.dataset, first.supernet, TrainingSettings(epochs=1))
    assert make_plan(first).space == space


def test_training_is_timed_on_data_that_are_mostly_empty_frames(mission, tmp_path, monkeypatch):
    monkeypatch.setattr("xiyolo_host.optimizing.plan._TIMED_IMAGES", 3)
    for name in ("0000.txt", "0002.txt"):
        (tmp_path / "data/labels/train" / name).write_text("")
    assert make_plan(mission(11, only=None)).training_hours > 0


def test_going_back_to_earlier_flags_takes_their_estimator(mission, estimator, monkeypatch):
    calibrated = []

    def calibrate(device, settings, out, **_):
        calibrated.append(settings.delegate)
        fitted = Estimator.fit(settings.delegate, estimator.samples[:3])
        fitted.save(out / "estimator.json")
        return SimpleNamespace(estimator=fitted, results=(), warnings=())

    monkeypatch.setattr("xiyolo_host.optimizing.optimize.calibrate", calibrate)
    plan = make_plan(mission(11))
    for delegate in ("cpu", "gpu", "cpu"):
        changed = replace(mission(11), bench=Bench("sim", Settings(delegate)))
        assert _calibrate(changed, plan).device == delegate
    assert calibrated == ["cpu", "gpu"]


def test_whatever_moves_a_measurement_is_in_its_key_and_the_address_is_not():
    bench = Bench("sentinel")
    others = [
        replace(bench, settings=Settings(tolerance_percent=2)),
        replace(bench, settings=Settings(max_seconds=600)),
        Bench(replace(bench.device, accelerator="another")),
        Bench(replace(bench.device, external_delegate="libother.so")),
    ]
    assert all(other.identity != bench.identity for other in others)
    assert Bench(replace(bench.device, host="elsewhere")).identity == bench.identity
