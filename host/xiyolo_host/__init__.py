"""XiYOLO's Python API: what each command calls. docs/python.md describes it.

Names are imported when first used, so that a command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "xiyolo_estimator.errors": ["UsageError", "XiyoloError"],
    "xiyolo_estimator.estimator": ["Estimator"],
    "xiyolo_host.comparison": ["compare"],
    "xiyolo_host.conditions": ["Conditions"],
    "xiyolo_host.deployment": ["deploy"],
    "xiyolo_host.devices.device": ["Device", "find_device"],
    "xiyolo_host.devices.transport": ["Prompts"],
    "xiyolo_host.doctor": ["diagnose"],
    "xiyolo_host.estimation.calibration": ["calibrate"],
    "xiyolo_host.estimation.fitting": ["fit", "fit_csv"],
    "xiyolo_host.estimation.predicting": ["predict"],
    "xiyolo_host.measuring.settings": ["Settings"],
    "xiyolo_host.measuring.sweep": ["measure"],
    "xiyolo_host.optimizing.bench": ["Bench"],
    "xiyolo_host.optimizing.mission": ["Mission", "Request"],
    "xiyolo_host.optimizing.optimize": ["optimize"],
    "xiyolo_host.optimizing.scaling": ["scale"],
    "xiyolo_host.optimizing.searching": ["SearchOptions", "search"],
    "xiyolo_host.replaying": ["replay"],
    "xiyolo_host.reports.inputs": ["load_results"],
    "xiyolo_host.reports.report": ["report_figures", "write_report"],
    "xiyolo_host.results": ["Result"],
    "xiyolo_host.tables": ["results_frame"],
    "xiyolo_host.traces.options": ["LogOptions"],
    "xiyolo_search.datasets": ["load_dataset"],
    "xiyolo_search.evaluation.detect_files": ["detect_files"],
    "xiyolo_search.evaluation.eval_model": ["evaluate_model"],
    "xiyolo_search.evaluation.models": ["load_detector"],
    "xiyolo_search.export.exporting": ["export_model"],
    "xiyolo_search.networks.loading": ["load_network"],
    "xiyolo_search.training.train": ["train"],
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
