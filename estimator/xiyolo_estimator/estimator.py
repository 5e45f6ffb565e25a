"""A device's estimator of energy and latency: its samples, its fits and its file."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.features import features_of
from xiyolo_estimator.files import write_atomically
from xiyolo_estimator.op_table import OpTable
from xiyolo_estimator.prior import TERMS
from xiyolo_estimator.reach import reach_warnings
from xiyolo_estimator.regressor import MIN_SAMPLES, CostRegressor
from xiyolo_estimator.samples import Sample

FORMAT = "xiyolo-estimator"
VERSION = 1
MAX_FILE_BYTES = 200_000_000

SAMPLES_A_SOURCE = 150


@dataclass(frozen=True)
class Prediction:
    """For one inference. Intervals are 90%. Latency is None if the samples had none."""

    model: str
    net_mj: float
    net_mj_low: float
    net_mj_high: float
    latency_ms: float | None
    latency_ms_low: float | None
    latency_ms_high: float | None
    device: str
    simulated: bool
    """Whether the samples behind this were simulated."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """What carries over from another device: its log rates, one for each of `TERMS`."""

    energy: Floats
    latency: Floats | None


class Estimator:
    """Make one with `fit` or `load`. `energy` (mJ) and `latency` (ms) predict from features."""

    def __init__(
        self,
        device: str,
        samples: Sequence[Sample],
        sources: Mapping[str, Source],
        features: Callable[[OpTable], Floats] = features_of,
    ) -> None:
        if len(samples) < MIN_SAMPLES:
            raise XiyoloError(
                f"A fit needs {MIN_SAMPLES} or more models with a net energy above zero, and "
                f"{device} has {len(samples)}. Measure more; 10 to 20 do well."
            )
        self.device, self.samples, self.sources = device, tuple(samples), dict(sources)
        self.simulated = samples[0].simulated
        _refuse_unless(self.simulated, samples)
        self.features = np.array([features(sample.table) for sample in samples])
        self.energy = CostRegressor([source.energy for source in sources.values()]).fit(
            self.features, [s.net_mj for s in samples], [s.relative_sd for s in samples]
        )

    @classmethod
    def fit(
        cls,
        device: str,
        samples: Sequence[Sample],
        sources: Mapping[str, Sequence[Sample]] | None = None,
    ) -> "Estimator":
        """`device` is a label; `sources` are other devices' samples, which improve the prior."""
        summaries, features = {}, cache(features_of)  # devices often share their networks
        for name, theirs in (sources or {}).items():
            if not any(sample.simulated for sample in samples):
                _refuse_unless(False, theirs)
            rows = np.linspace(0, len(theirs) - 1, min(len(theirs), SAMPLES_A_SOURCE))
            source = cls(name, [theirs[round(row)] for row in rows], {}, features)
            latency = source.latency.log_rates_ if source.latency else None
            summaries[name] = Source(source.energy.log_rates_, latency)
        return cls(device, samples, summaries, features)

    def with_samples(self, more: Iterable[Sample]) -> "Estimator":
        """Fitted again with these too. A sample that it holds already counts once."""
        samples = [*self.samples, *(sample for sample in more if sample not in self.samples)]
        return Estimator(self.device, samples, self.sources)

    @cached_property
    def latency(self) -> CostRegressor | None:
        latencies_ms = np.array([sample.latency_ms for sample in self.samples], float)
        timed = latencies_ms > 0
        if timed.sum() < MIN_SAMPLES:
            return None
        sources = [s.latency for s in self.sources.values() if s.latency is not None]
        return CostRegressor(sources).fit(self.features[timed], latencies_ms[timed])

    def predict(self, tables: Mapping[str, OpTable]) -> list[Prediction]:
        if not tables:
            return []
        features = np.array([features_of(table) for table in tables.values()])
        return [
            Prediction(model, *energy, *latency, self.device, self.simulated, warnings)
            for model, energy, latency, warnings in zip(
                tables,
                _with_intervals(self.energy, features),
                _with_intervals(self.latency, features),
                reach_warnings(self.energy, self.features, features),
                strict=True,
            )
        ]

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_text())

    def to_text(self) -> str:
        """JSON that holds the samples, from which `load` fits again, so it suits every release."""
        document = {
            "format": FORMAT,
            "version": VERSION,
            "device": self.device,
            "terms": TERMS,
            "sources": {
                name: {cost: r.tolist() for cost, r in vars(source).items() if r is not None}
                for name, source in self.sources.items()
            },
            "samples": [sample.to_json() for sample in self.samples],
        }
        return json.dumps(document, separators=(",", ":")) + "\n"

    @classmethod
    def load(cls, path: str | Path) -> "Estimator":
        document = read_document(Path(path))
        try:
            order = [document["terms"].index(term) for term in TERMS]
            sources = {}
            for name, source in document["sources"].items():
                rates = {cost: np.array(values, float)[order] for cost, values in source.items()}
                sources[name] = Source(rates["energy"], rates.get("latency"))
            samples = [Sample.from_json(sample) for sample in document["samples"]]
            estimator = cls(document["device"], samples, sources)
            _ = estimator.latency
        except (XiyoloError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise XiyoloError(f"{path} is damaged. Make it again with `xiyolo-host fit`.") from None
        return estimator


def read_document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise XiyoloError(
            f"There is no estimator {path}. Make one with `xiyolo-host calibrate` or `fit`."
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise XiyoloError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, so it is no estimator.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise XiyoloError(
            f"{path} is not an estimator, or is cut short. An estimator is the JSON file that "
            "`xiyolo-host fit` or `calibrate` writes; pickles are never read."
        )
    if document.get("version") != VERSION:
        raise XiyoloError(
            f"{path} has format version {document.get('version')}, and this release reads "
            f"version {VERSION}. Upgrade XiYOLO."
        )
    return document


def _refuse_unless(simulated: bool, samples: Sequence[Sample]) -> None:
    if any(sample.simulated != simulated for sample in samples):
        raise XiyoloError("Simulated and measured results cannot share an estimator.")


def _with_intervals(
    regressor: CostRegressor | None, features: Floats
) -> list[tuple[Any, Any, Any]]:
    if regressor is None:
        return [(None, None, None)] * len(features)
    low, high = regressor.predict_interval(features)
    return list(zip(regressor.predict(features).tolist(), low.tolist(), high.tolist(), strict=True))
