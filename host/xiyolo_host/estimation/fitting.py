"""Fits and saves a device's estimator, from run files or from CSV tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.estimator import Estimator, read_document
from xiyolo_estimator.files import write_atomically
from xiyolo_estimator.regressor import MIN_SAMPLES
from xiyolo_estimator.samples import Sample
from xiyolo_estimator.validation import HeldOut, cautions, check_one_unit, hold_out
from xiyolo_host.estimation.measured import choose_target, results_in, samples_by_conditions
from xiyolo_host.results import Result
from xiyolo_host.wording import left_out_warning


@dataclass(frozen=True)
class Fit:
    estimator: Estimator
    file: Path
    held_out: HeldOut | None
    warnings: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "estimator_file": str(self.file),
            "device": self.estimator.device,
            "simulated": self.estimator.simulated,
            "samples": len(self.estimator.samples),
            "sources": list(self.estimator.sources),
            "held_out_method": self.held_out and self.held_out.method,
            "held_out_error_percent": self.held_out and self.held_out.mean_error_percent,
            "held_out_inside_interval": self.held_out and self.held_out.inside_interval,
            "warnings": list(self.warnings),
        }


def fit(
    results: str | Path | Iterable[str | Path | Result],
    out: str | Path,
    *,
    target: str | None = None,
    include_split: bool = False,
) -> Fit:
    """From results, run files or folders of them. See `choose_target` for `target`."""
    found: list[Result] = []
    for each in [results] if isinstance(results, str | Path) else results:
        found += results_in(Path(each)) if isinstance(each, str | Path) else [each]
    warnings: list[str] = []
    groups = samples_by_conditions(found, include_split, warnings)
    if not groups:
        raise XiyoloError("\n".join(["There are no results to fit.", *warnings]))
    devices = {conditions.device_key: samples for conditions, samples in groups.items()}
    return _fit(devices, choose_target(groups, target).device_key, Path(out), warnings)


def fit_csv(energy: str | Path, ops: str | Path, out: str | Path, target: str | None = None) -> Fit:
    """From tables of energies and ops. Devices other than `target` improve the prior."""
    from xiyolo_estimator.csv_samples import read_samples

    devices = read_samples(energy, ops)
    if target is None and len(devices) == 1:
        (target,) = devices
    matches = [name for name in devices if name.casefold() == (target or "").strip().casefold()]
    if not matches:
        problem = f"{energy} has no device {target!r}." if target else "Name the device to fit."
        raise UsageError(f"{problem} --target takes one of: {', '.join(devices)}.")
    return _fit(devices, matches[0], Path(out), [])


def _fit(
    devices: Mapping[str, Sequence[Sample]], target: str, out: Path, warnings: list[str]
) -> Fit:
    simulated = all(sample.simulated for sample in devices[target])
    usable = {}
    for device, samples in devices.items():
        if not simulated and (models := [sample.model for sample in samples if sample.simulated]):
            reason = "Simulated results stay out of a real device's estimator."
            warnings.append(left_out_warning(models, reason))
            samples = [sample for sample in samples if not sample.simulated]
        if empty := [sample.model for sample in samples if not sample.net_mj > 0]:
            warnings.append(left_out_warning(empty, "The net energy is empty, or not above zero."))
        usable[device] = [sample for sample in samples if sample.net_mj > 0]
        if device != target and len(usable[device]) == 1:
            reason = f"It is the only result of {device}, too few to inform the prior."
            warnings.append(left_out_warning([usable[device][0].model], reason))
    sources = {d: s for d, s in usable.items() if d != target and len(s) >= MIN_SAMPLES}
    try:
        estimator = Estimator.fit(target, usable[target], sources)
    except XiyoloError as error:
        raise XiyoloError("\n".join([str(error), *warnings])) from error
    check_one_unit(estimator)
    held_out = hold_out(estimator)
    warnings += [*cautions(estimator, held_out), *_save(estimator, out)]
    return Fit(estimator, out, held_out, tuple(warnings))


def check_replaceable(out: Path) -> None:
    if out.exists() and out.stat().st_size:
        try:
            read_document(out)
        except XiyoloError as error:
            raise XiyoloError(
                f"{out} exists and is no estimator of this release. Choose another --out."
            ) from error


def _save(estimator: Estimator, out: Path) -> list[str]:
    check_replaceable(out)
    earlier = out.read_bytes() if out.exists() else b""
    content, notes = estimator.to_text().encode(), []
    if earlier and earlier != content:
        kept = out.with_name(f"{out.name}.previous")
        write_atomically(kept, earlier)
        notes.append(f"{out} held another estimator, which is now {kept}.")
    write_atomically(out, content)
    return notes
