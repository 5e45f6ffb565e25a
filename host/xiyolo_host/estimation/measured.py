"""From results to the estimator's samples, with unlike conditions kept apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.samples import Sample
from xiyolo_host.conditions import Conditions
from xiyolo_host.replaying import replay, run_files_in
from xiyolo_host.results import Result
from xiyolo_host.runs.reading import is_run_file, read_run
from xiyolo_host.wording import left_out_warning

_SPLIT = "+cpu"
_LEAST_INT8_SHARE = 0.9


def results_in(path: Path) -> list[Result]:
    """Of a run file, or of those in a folder."""
    if not path.exists():
        raise XiyoloError(f"There is no file or folder {path}.")
    if not (run_files_in(path) if path.is_dir() else is_run_file(path)):
        fault = "holds no run files" if path.is_dir() else "is not a run file"
        raise XiyoloError(
            f"{path} {fault}. Name the folder that `xiyolo-host measure` wrote. For a table, use "
            "--energy with --ops."
        )
    return replay(path)


def sample_of(result: Result) -> Sample:
    """Raises XiyoloError, with the reason, for a result that cannot be one."""
    if result.error:
        raise XiyoloError(result.error)
    table = read_run(result.run_file, opening_only=True).op_table if result.run_file else None
    if table is None:
        raise XiyoloError("It has no op table: only the run files of `xiyolo-host measure` do.")
    if result.net_mj is None:
        raise XiyoloError("The run is too short to give a net energy.")
    return Sample(
        result.model,
        table,
        result.net_mj,
        result.latency_ms,
        result.net_mj_low,
        result.net_mj_high,
        result.simulated,
    )


def is_split(conditions: Conditions) -> bool:
    """Whether the CPU took more than the float ends that any int8 detector leaves it on an NPU."""
    if (conditions.delegate, conditions.precision) == (f"npu{_SPLIT}", "int8"):
        return (conditions.delegated_share or 0) < _LEAST_INT8_SHARE
    return (conditions.delegate or "").endswith(_SPLIT)


def samples_by_conditions(
    results: Iterable[Result], include_split: bool, warnings: list[str]
) -> dict[Conditions, list[Sample]]:
    """Each reason to leave results out adds a line to `warnings`. A run named twice counts once."""
    groups: dict[Conditions, list[Sample]] = defaultdict(list)
    labels: dict[Conditions, Conditions] = {}
    left_out = defaultdict(list)
    for result in results:
        delegate = result.conditions.delegate or ""
        try:
            sample = sample_of(result)
            if is_split(result.conditions) and not include_split:
                raise XiyoloError(f"Its graph was split ({delegate}); --include-split takes it.")
        except XiyoloError as error:
            left_out[str(error)].append(result.model)
            continue
        whole = replace(
            result.conditions, delegate=delegate.removesuffix(_SPLIT), delegated_share=None
        )
        if delegate.endswith(_SPLIT):
            labels[whole] = replace(whole, delegate=delegate)
        if sample not in groups[whole]:
            groups[whole].append(sample)
    warnings += [left_out_warning(models, reason) for reason, models in left_out.items()]
    return {labels.get(whole, whole): samples for whole, samples in groups.items()}


def choose_target(groups: Collection[Conditions], target: str | None) -> Conditions:
    """The conditions that `target` picks: values such as `gpu`, or `threads=4,precision=fp16`."""
    if target is None:
        matches = [each for each in groups if not each.simulated] or list(groups)
    else:
        wanted = {"=".join(map(str.strip, word.split("="))) for word in target.lower().split(",")}
        matches = [each for each in groups if wanted <= _words(each)]
    if len(matches) == 1:
        return matches[0]
    first, *_ = groups
    names = {name: None for each in groups for name in first.differences(each)} or ["delegate"]
    choices = (",".join(f"{name}={getattr(each, name)}" for name in names) for each in groups)
    problem = "These results come from unlike conditions, which one estimator cannot pool."
    if not matches:
        problem = f"No results match --target {target}."
    raise XiyoloError(
        f"{problem} Give `xiyolo-host fit` one of these; any others then improve the prior:"
        + "".join(f"\n  --target '{choice}'" for choice in choices)
    )


def _words(conditions: Conditions) -> set[str]:
    words = {word for n, value in vars(conditions).items() for word in (f"{value}", f"{n}={value}")}
    words |= {word.removesuffix(_SPLIT) for word in words}
    # A value may itself hold commas, at which the target is split.
    return {part.strip().lower() for word in words for part in word.split(",")}
