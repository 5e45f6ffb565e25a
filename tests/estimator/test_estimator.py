import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from tests.estimator.detectors import devices, plain_network, pointwise
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.explanation import explain
from xiyolo_estimator.op_table import OpTable
from xiyolo_estimator.samples import Sample
from xiyolo_estimator.validation import hold_out

STORED = Path(__file__).with_name("fixtures") / "estimator-v1.json"
"""Of a made-up board that takes 1 mJ and 0.25 ms for a million MACs."""


def made_samples(*widths, **fields):
    tables = {width: plain_network(width, 40) for width in widths}
    return [Sample(f"w{w}", t, t.macs / 1e6, t.macs / 4e6, **fields) for w, t in tables.items()]


def predicted(estimator, table):
    (prediction,) = estimator.predict({"model": table})
    return prediction


def test_the_stored_first_version_still_predicts():
    estimator, table = Estimator.load(STORED), plain_network(40, 40)
    prediction = predicted(estimator, table)
    assert prediction.net_mj == pytest.approx(table.macs / 1e6, rel=0.05)
    assert prediction.latency_ms == pytest.approx(table.macs / 4e6, rel=0.05)
    assert (prediction.device, list(estimator.sources)) == ("made-up board", ["other board"])


def test_saving_changes_no_prediction_and_keeps_the_samples(tmp_path):
    samples = devices()["h100-fp16-b8"]
    estimator = Estimator.fit("b8", samples[::30], {"b1": devices()["h100-fp16-b1"][::20]})
    estimator.save(tmp_path / "e.json")
    loaded = Estimator.load(tmp_path / "e.json")
    assert predicted(loaded, samples[7].table) == predicted(estimator, samples[7].table)
    more = loaded.with_samples([samples[0], samples[7]])
    assert more.samples == (*samples[::30], samples[7])
    assert more.sources.keys() == {"b1"}


def _edited(**changes):
    return lambda: json.dumps(json.loads(STORED.read_text()) | changes).encode()


def _with_sample(**changes):
    samples = json.loads(STORED.read_text())["samples"]
    return _edited(samples=[samples[0] | changes, *samples[1:]])()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: pickle.dumps({"format": "xiyolo-estimator"}), "pickles are never read"),
        (lambda: STORED.read_bytes()[:900], "cut short"),
        (lambda: b"[" * 100_000, "not an estimator"),
        (_edited(version=2), "version 2.*Upgrade"),
        (_edited(samples=[]), "damaged"),
        (_edited(sources={"a": {"energy": [1.0]}}), "damaged"),
        (_edited(sources={"a": {"energy": [None] * 200}}), "damaged"),
        (lambda: _with_sample(net_mj=-1), "damaged"),
        (lambda: _with_sample(latency_ms="fast"), "damaged"),
        (lambda: _with_sample(net_mj_low=float("nan")), "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "e.json").write_bytes(content())
    with pytest.raises(XiyoloError, match=message):
        Estimator.load(tmp_path / "e.json")


def test_simulated_samples_never_join_measured_ones():
    real, simulated = made_samples(16, 32), made_samples(24, 48, simulated=True)
    with pytest.raises(XiyoloError, match="Simulated"):
        Estimator.fit("board", real).with_samples(simulated)
    with pytest.raises(XiyoloError, match="Simulated"):
        Estimator.fit("board", real, {"sim": simulated})
    assert predicted(Estimator.fit("sim", simulated, {"board": real}), real[0].table).simulated


def test_latency_is_never_an_input_to_energy():
    timed = made_samples(16, 32, 64)
    untimed = [replace(sample, latency_ms=None) for sample in timed]
    one, other = (predicted(Estimator.fit("", s), plain_network(24, 40)) for s in (timed, untimed))
    assert one.net_mj == other.net_mj
    assert (other.latency_ms, other.latency_ms_low, other.latency_ms_high) == (None, None, None)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (plain_network(256, 40), "times the work of the largest"),
        (plain_network(16, 4), "the smallest does"),
        (plain_network(24, 40, kernel=5), "conv larger ops take"),
    ],
)
def test_a_model_outside_the_samples_is_flagged(table, reason):
    estimator = Estimator.fit("board", made_samples(16, 24, 32, 48, 64))
    (warning,) = predicted(estimator, table).warnings
    assert reason in warning
    assert predicted(estimator, plain_network(40, 40)).warnings == ()


def test_an_explanation_adds_up_to_the_prediction():
    estimator = Estimator.fit("board", made_samples(16, 32, 64))
    table = OpTable((*plain_network(32, 40).ops, pointwise("add", 8, 8)._replace(stage="head")))
    explanation = explain(estimator, table)
    assert list(explanation.by_stage_mj) == ["40x40 maps", "head", "overhead"]
    assert next(iter(explanation.by_kind_mj)) == "conv 3x3"
    for parts in (explanation.by_stage_mj, explanation.by_kind_mj):
        assert sum(parts.values()) == pytest.approx(predicted(estimator, table).net_mj)


def test_a_held_out_network_is_unseen_even_if_it_was_measured_twice():
    others = made_samples(16, 24, 48, 64)
    odd = replace(made_samples(32)[0], net_mj=40.0)
    held_out = hold_out(Estimator.fit("board", [odd, replace(odd, net_mj=41.0), *others]))
    unseen_mj = predicted(Estimator.fit("board", others), odd.table).net_mj
    assert held_out.predicted[:2] == pytest.approx([unseen_mj] * 2)
    assert hold_out(Estimator.fit("board", others[:2])) is None
