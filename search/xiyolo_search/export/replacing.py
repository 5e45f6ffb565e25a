"""Which of the files that an export finds in its place it may replace."""

from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.export import vendor
from xiyolo_search.export.inspect import inspect_tflite
from xiyolo_search.networks.loading import Network

_ADVICE = "Choose another --out, or replace it with --force."


def edited_server_files(out: Path, network: Network, beside: dict[Path, bytes]) -> list[Path]:
    """Those of `beside` that the user has edited. Raises if the export would lose their work."""
    earlier = _earlier_server_files(out, network)
    edited = [
        path
        for path, text in beside.items()
        if path.exists() and path.read_bytes() not in (text, earlier.get(path))
    ]
    labels = vendor.labels_path(out)
    if labels in edited and earlier.get(labels) != beside[labels]:
        raise XiyoloError(f"{labels} was written for another model's classes. {_ADVICE}")
    return edited


def _earlier_server_files(out: Path, network: Network) -> dict[Path, bytes]:
    """What the export now at `out` wrote beside it. Refuses a file that is worth keeping."""
    if not out.exists() or not out.stat().st_size:
        return {}
    try:
        earlier = inspect_tflite(out.read_bytes())
    except XiyoloError:
        earlier = None
    if earlier is None or earlier.untrained is None:
        raise XiyoloError(f"{out} exists, and XiYOLO did not export it. {_ADVICE}")
    if not earlier.untrained and not network.trained:
        raise XiyoloError(f"{out} holds trained weights, and these are untrained. {_ADVICE}")
    return vendor.server_files(out, earlier.class_names or (), earlier.precision)
