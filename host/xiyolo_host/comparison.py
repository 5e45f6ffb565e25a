"""Ratios between results, with intervals, where the results were measured alike."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import PurePath
from typing import Any

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.conditions import Conditions
from xiyolo_host.reports.labels import labels_of
from xiyolo_host.results import Result

CONDITIONS = tuple(field.name for field in fields(Conditions) if field.name != "delegated_share")
# Changing the first changes the others with it.
_FOLLOWERS = {"delegate": ("accelerator",), "board": ("board_id", "accelerator")}
# These move the reading and not the energy, so they are never the thing that is compared.
_OF_THE_METER = {"sensor", "gain", "simulated"}
_MEASURES = {"net_mj": "net energy", "total_mj": "total energy", "mean_power_w": "mean power"}


@dataclass(frozen=True)
class Ratio:
    """A figure over the baseline's, with a 95% interval where there is one."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Comparison:
    label: str
    baseline_label: str
    measure: str
    """The field that the verdict is about: `net_mj`, else `total_mj`, else `mean_power_w`."""
    ratio: Ratio
    detectable: bool | None
    """Whether the difference is beyond the noise; None if a figure has no interval."""
    verdict: str
    total_ratio: Ratio | None
    latency_ratio: Ratio | None
    differences: dict[str, tuple[Any, Any]]
    """The conditions that differ, as (the baseline's, this result's)."""
    result: Result
    baseline: Result

    def to_json(self) -> dict[str, Any]:
        ratios = {name: asdict(v) for name, v in vars(self).items() if isinstance(v, Ratio)}
        results = {"result": self.result.to_json(), "baseline": self.baseline.to_json()}
        return vars(self) | ratios | results


def compare(
    results: Sequence[Result], *, baseline: str | None = None, allow: Collection[str] = ()
) -> list[Comparison]:
    """Each result against the baseline, which is the first unless named. Failed ones are left out.

    Two results may differ in the model, or in one condition. `allow` names further conditions
    that may differ, or is `["all"]`.
    """
    allow = {name.strip().lower().replace("-", "_") for each in allow for name in each.split(",")}
    if unknown := sorted(allow - {"all", *CONDITIONS}):
        raise UsageError(f"--allow takes all, {', '.join(CONDITIONS)}; not {unknown[0]!r}.")
    good = [result for result in results if not result.error]
    if len(good) < 2:
        causes = " ".join(result.error for result in results if result.error)
        advice = causes or "Name another, or a folder of them."
        raise XiyoloError(f"Comparing takes two results or more, not {len(good)}. {advice}")
    labelled = list(zip(labels_of(good), good, strict=True))
    first = labelled.pop(0 if baseline is None else _index_of(baseline, labelled))
    return [
        _comparison(*first, *each, CONDITIONS if "all" in allow else allow) for each in labelled
    ]


def _index_of(name: str, labelled: list[tuple[str, Result]]) -> int:
    """By its label or model, or else by any part of a label."""
    found = [at for at, (label, result) in enumerate(labelled) if name in (label, result.model)]
    part = PurePath(name).name.casefold()
    found = found or [at for at, (label, _) in enumerate(labelled) if part in label.casefold()]
    if len(found) != 1:
        choices = ", ".join(repr(label) for label, _ in labelled[:20])
        raise UsageError(f"--baseline {name!r} names {len(found)} results. Choose from {choices}.")
    return found[0]


def _comparison(
    baseline_label: str, baseline: Result, label: str, result: Result, allow: Collection[str]
) -> Comparison:
    pair = f"{baseline_label} and {label}"
    _require_alike(pair, baseline, result, allow)
    ratios = {name: _ratio(result, baseline, name) for name in (*_MEASURES, "latency_ms")}
    is_per_inference = any(each.total_mj or each.net_mj for each in (result, baseline))
    for measure in ("net_mj", "total_mj") if is_per_inference else ("mean_power_w",):
        if ratio := ratios[measure]:
            break
    else:
        raise XiyoloError(f"{pair} have no figure in common. A log needs --marks or --inferences.")
    detectable = _is_detectable(result, baseline, measure)
    return Comparison(
        label,
        baseline_label,
        measure,
        ratio,
        detectable,
        _verdict(ratio, detectable, _MEASURES[measure]),
        ratios["total_mj"],
        ratios["latency_ms"],
        baseline.conditions.differences(result.conditions),
        result,
        baseline,
    )


def _require_alike(pair: str, baseline: Result, result: Result, allow: Collection[str]) -> None:
    differences = baseline.conditions.differences(result.conditions)
    following = {name for leader in differences for name in _FOLLOWERS.get(leader, ())}
    is_same_model = _is_same_model(baseline, result)
    if not is_same_model:
        following |= following_the_model(baseline, result)
    unlike = [name for name in differences if name not in following and name not in allow]
    if not unlike or (is_same_model and len(unlike) == 1 and unlike[0] not in _OF_THE_METER):
        return
    listed = ["{} ({} against {})".format(name, *differences[name]) for name in unlike]
    raise XiyoloError(
        f"{pair} differ in {', '.join(['the model'] * (not is_same_model) + listed)}, so a ratio "
        "would not show the effect of one thing. Measure them alike, or add "
        f"{' '.join(f'--allow {name}' for name in unlike)}."
    )


def following_the_model(*pair: Result) -> set[str]:
    """The conditions that come with a model, so that no flag could make them alike."""
    is_third_party = any(each.model_sha256 and each.untrained is None for each in pair)
    asked_delegates = {(each.delegate or "").removesuffix("+cpu") for each in pair}
    follows = {"precision": is_third_party, "delegate": len(asked_delegates) == 1}
    return {name for name, applies in follows.items() if applies}


def _is_same_model(one: Result, other: Result) -> bool:
    """One model has another file in each precision."""
    if one.model_sha256 and other.model_sha256 and one.precision == other.precision:
        return one.model_sha256 == other.model_sha256
    return one.model == other.model


def _half_width(result: Result, name: str) -> float | None:
    low, high = (getattr(result, f"{name}_{end}", None) for end in ("low", "high"))
    return None if low is None or high is None else (high - low) / 2


def _ratio(result: Result, baseline: Result, name: str) -> Ratio | None:
    """Fieller's interval, which has no ends if the baseline cannot be told from zero."""
    top, bottom = getattr(result, name), getattr(baseline, name)
    if top is None or bottom is None or bottom <= 0:
        return None
    top_half, bottom_half = _half_width(result, name), _half_width(baseline, name)
    if top_half is None or bottom_half is None or bottom_half >= bottom:
        return Ratio(top / bottom, None, None)
    value, surety = top / bottom, 1 - (bottom_half / bottom) ** 2
    reach = math.hypot(value * bottom_half, top_half * math.sqrt(surety)) / bottom
    return Ratio(value, (value - reach) / surety, (value + reach) / surety)


def _is_detectable(result: Result, baseline: Result, name: str) -> bool | None:
    one, other = _half_width(result, name), _half_width(baseline, name)
    if one is None or other is None:
        return None
    return bool(abs(getattr(result, name) - getattr(baseline, name)) > math.hypot(one, other))


def _verdict(ratio: Ratio, detectable: bool | None, measure: str) -> str:
    if detectable is False:
        return f"no detectable difference in {measure}"
    change = f"{abs(ratio.value - 1):.1%} {'less' if ratio.value < 1 else 'more'} {measure}"
    if ratio.value >= 2:
        change = f"{ratio.value:.2f} times the {measure}"
    return change if detectable else f"{change}, with no interval to tell it from noise"
