"""Predicts the energy and latency of models that were never run."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator, Prediction
from xiyolo_estimator.explanation import Explanation
from xiyolo_estimator.explanation import explain as explain_table
from xiyolo_estimator.op_table import OpTable
from xiyolo_host.models import (
    DEFAULT_MODEL,
    is_tflite,
    prepare_model,
    refuse_common_slips,
    resolve_models,
)
from xiyolo_host.wording import some_of
from xiyolo_search.networks.loading import BUILT_IN_NAMES, load_network
from xiyolo_search.networks.op_table import op_table_of_graph


@dataclass(frozen=True)
class ModelPrediction(Prediction):
    explanation: Explanation | None = None

    def to_json(self) -> dict[str, Any]:
        values = asdict(self)
        parts = values.pop("explanation") or {}
        return values | parts | {"predicted": True}


def predict(
    models: str | Path | Iterable[str | Path],
    estimator: Estimator | str | Path,
    *,
    ops: str | Path | None = None,
    data: str | Path | None = None,
    size: str | None = None,
    explain: bool = False,
) -> list[ModelPrediction]:
    """One prediction for each model, in the order given.

    A model that the `ops` CSV lists is taken from it; with no `models`, all that it lists are.
    `data` and `size` set the classes and input of networks that we build, as in `measure`.
    """
    if not isinstance(estimator, Estimator):
        estimator = Estimator.load(estimator)
    listed: dict[str, OpTable] = {}
    if ops is not None:
        from xiyolo_estimator.csv_samples import read_op_tables

        listed = read_op_tables(ops)
    dataset = None
    if data is not None:
        from xiyolo_search.datasets import load_dataset

        dataset = load_dataset(data)
    names = resolve_models(models) or list(listed) or [DEFAULT_MODEL]
    tables, warnings = {}, {}
    for name in names:
        if name in listed:
            tables[name] = listed[name]
        elif is_tflite(name):
            file = prepare_model(name)
            tables[name] = file.op_table
            warnings[name] = _precision_warnings(file.precision, estimator.device)
        elif (
            listed and not Path(name).exists() and name.split("@")[0].lower() not in BUILT_IN_NAMES
        ):
            raise XiyoloError(f"{ops} has no model {name!r}. It lists {some_of(list(listed))}.")
        else:
            refuse_common_slips(name)
            tables[name] = op_table_of_graph(load_network(name, size=size, dataset=dataset).graph)
    predictions = {
        each.model: ModelPrediction(
            **vars(replace(each, warnings=each.warnings + warnings.get(each.model, ()))),
            explanation=explain_table(estimator, tables[each.model]) if explain else None,
        )
        for each in estimator.predict(tables)
    }
    return [predictions[name] for name in names]


def _precision_warnings(precision: str, device_key: str) -> tuple[str, ...]:
    fitted = re.search(r"precision=([^,]+)", device_key)
    if not fitted or fitted[1] == precision:
        return ()
    return (f"The file is {precision}, but the prediction is for its ops at {fitted[1]}.",)
