"""What each record of a run file must hold, so that damage is named where it lies."""

from collections.abc import Callable
from typing import Any

from xiyolo_agent.stream import Record

Check = Callable[[Any], bool]
_LARGEST = 1e12


def _number(value: Any) -> bool:
    return isinstance(value, int | float) and -_LARGEST < value < _LARGEST


def _positive(value: Any) -> bool:
    return _number(value) and value > 0


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _numbers(values: Any) -> bool:
    """In one pass, as a run's latencies are most of its numbers. Others raise TypeError."""
    return isinstance(values, list) and sum(map(abs, values)) < _LARGEST


def _texts(values: Any) -> bool:
    return isinstance(values, list) and all(map(_text, values))


def _optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def _clocks(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_number, value.values()))


_CHECKS: dict[str, dict[str, Check]] = {
    "run": {
        **dict.fromkeys(("model", "device", "precision", "output_check"), _text),
        **dict.fromkeys(("gain", "tolerance_percent"), _positive),
        "notes": _texts,
        "untrained": _optional(lambda value: isinstance(value, bool)),
        "known_response": _optional(lambda value: isinstance(value, dict)),
    },
    "header": {
        **dict.fromkeys(("model", "model_sha256", "board", "board_id", "sensor"), _text),
        **dict.fromkeys(("delegate", "runner", "runtime"), _text),
        **dict.fromkeys(("accelerator", "cpu_mode"), _optional(_text)),
        **dict.fromkeys(("latency_ms", "threads"), _positive),
        "delegated_share": _optional(_number),
        "refused_ops": _texts,
    },
    "start": {
        "max_seconds": _positive,
        **dict.fromkeys(("fps", "sustained_s"), _optional(_positive)),
    },
    "power": {"time_s": _number, "power_w": _number},
    "load": {"time_s": _number},
    "cycle": {"time_s": _number},
    "block": {
        **dict.fromkeys(("start_s", "end_s"), _number),
        **dict.fromkeys(("inferences", "latency_ms"), _optional(_positive)),
        "latencies_ms": _numbers,
    },
    "health": {
        "time_s": _number,
        "temperature_c": _optional(_number),
        **dict.fromkeys(("clocks_mhz", "clock_limits_mhz"), _clocks),
    },
    "end": {
        **dict.fromkeys(("time_s", "dropped_samples"), _number),
        "reason": _text,
        "peak_memory_mb": _optional(_number),
    },
    "error": {"kind": _text, "message": _text},
}


def fault_of(record: Record) -> str | None:
    """What is wrong with it, to follow "line N"."""
    for key, check in _CHECKS.get(record["type"], {}).items():
        if key not in record or not check(record[key]):
            return f"has no valid {key}"
    if record["type"] == "block":
        timed = bool(record["latency_ms"] and record["latencies_ms"])
        if record["end_s"] <= record["start_s"] or (record["inferences"] and not timed):
            return "is a block with no length or no latencies"
    return None
