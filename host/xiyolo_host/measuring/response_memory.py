"""Each sensor's lag as earlier runs found it, which shortens the next run."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from xiyolo_agent.stream import Record
from xiyolo_estimator.files import write_atomically
from xiyolo_host.conditions import Conditions
from xiyolo_host.devices.device import settings_folder
from xiyolo_host.results import Result


def _path(conditions: Conditions) -> Path:
    sensor = f"{conditions.board} {conditions.board_id} {conditions.sensor}"
    name = hashlib.sha256(sensor.encode()).hexdigest()[:16]
    return settings_folder() / "sensor-responses" / f"{name}.json"


def recall_response(conditions: Conditions) -> Record | None:
    try:
        response: Record = json.loads(_path(conditions).read_bytes())
    except (OSError, ValueError):
        return None
    return response


def remember_response(result: Result) -> None:
    if response := result.details.get("sensor_response"):
        with suppress(OSError):  # it only saves time
            write_atomically(_path(result.conditions), json.dumps(response))
