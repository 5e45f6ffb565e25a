"""Finding a finished run that answers what is being asked."""

from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.stopping import meets_tolerance
from xiyolo_host.conditions import Conditions
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.models import ModelFile
from xiyolo_host.results import Result
from xiyolo_host.runs.reading import read_run
from xiyolo_host.runs.result import result_of_run
from xiyolo_host.runs.writing import run_files_of


def earlier_result(
    folder: Path, model: ModelFile, conditions: Conditions, settings: Settings
) -> Result | None:
    """The newest one of this very file under these conditions, if it is precise enough."""
    for path in run_files_of(folder, model.sha256):
        try:
            run = read_run(path)
        except XiyoloError:
            continue
        if not run.end or run.header.get("model_sha256") != model.sha256:
            continue
        # Whether a graph is split is known only once it is loaded, and follows from the model.
        if replace(run.conditions, delegate=run.header["delegate"]).differences(conditions):
            continue
        result = result_of_run(run)
        had_as_long = run.plan["max_seconds"] >= settings.max_seconds
        out_of_time = result.stopped_by == "max-seconds" and had_as_long
        sustained = result.stopped_by == "duration"
        good_enough = (
            sustained or out_of_time or meets_tolerance(result, settings.tolerance_percent)
        )
        if result.net_mj is not None and good_enough:
            return replace(result, model=model.name, reused=True)
    return None
