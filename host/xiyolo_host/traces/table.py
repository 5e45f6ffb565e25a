"""Reads any table of time and power, volts and amps, or energy."""

from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.body import MAX_ROWS, Array, Kind, read_rows
from xiyolo_estimator.tables.layout import Column, Layout, find_layout
from xiyolo_estimator.tables.units import words_of
from xiyolo_host.traces.columns import Channel, Channels
from xiyolo_host.traces.dates import read_date_cells
from xiyolo_host.traces.log import Log, choose_instance
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.power import PowerColumns
from xiyolo_host.traces.spacing import rows_a_turn
from xiyolo_host.traces.times import Times, times_at_interval, times_of_dates, times_of_numbers

_MAX_INSTANCES = 64
_INSTANCE_FLAGS = "--instance (or --gpu, --battery)"


def read_table(path: Path, options: LogOptions) -> Log:
    layout = find_layout(path)
    channels = Channels(layout, options)
    power = PowerColumns(layout, channels, options)
    time = [] if options.interval_s else channels.time()
    instance = channels.instance()
    kinds: dict[Column, Kind] = dict.fromkeys(power.units, "number")
    kinds |= {c.column: read_date_cells if c.holds_dates else "number" for c in time}
    if len(kinds) < len(power.units) + len(time):
        raise XiyoloError(f"{path}: one column cannot be both the time and the {power.quantity}.")
    instance = instance if instance and instance.column not in kinds else None
    values, warnings = _read_values(
        layout, kinds | {instance.column: "text"} if instance else kinds
    )
    if instance:
        values, chosen = _of_one_instance(path, values, instance, options)
    times = _times(path, time, values, options)
    readings = power.readings(values)
    log = Log(
        times.seconds,
        readings.values,
        source=f"table: time {times.description}, {readings.description}",
        sensor="log column " + " ".join(words_of(" ".join(c.name for c in power.units))),
        clock=times.clock,
        is_counter=power.quantity == "energy",
        details=readings.details,
        warnings=[*warnings, *filter(None, [times.warning]), *readings.warnings],
    )
    if instance:
        log.source += f", where {instance.name} is {chosen}"
    else:
        _take_one_of_unnamed_devices(path, log, options)
    return log


def _read_values(
    layout: Layout, kinds: dict[Column, Kind]
) -> tuple[dict[Column, Array], list[str]]:
    columns: dict[Column, Array] = {}
    first_fault, faulty, count = None, 0, 0
    for rows in read_rows(layout, kinds, is_log=True):
        first_fault = first_fault or min(rows.faults, default=None)
        faulty += len({line for line, _ in rows.faults})
        end = count + len(rows.lines)
        # Filling one array takes half the memory of joining pieces, and spare room is not touched.
        for column, values in rows.values.items():
            filled = columns.setdefault(column, values[:0])
            if end > len(filled):
                room = min(MAX_ROWS, max(3 * end, layout.expected_rows * 5 // 4))
                columns[column] = np.empty((room, *values.shape[1:]), values.dtype)
                columns[column][:count] = filled[:count]
            columns[column][count:end] = values
        count = end
    columns = {column: values[:count] for column, values in columns.items()}
    if not first_fault:
        return columns, []
    fault = f"{faulty:,} rows could not be read, first line {first_fault[0]}: {first_fault[1]}."
    if faulty > max(3, count / 5):
        raise XiyoloError(f"{layout.path}: {fault} Correct or remove them.")
    return columns, [fault]


def _times(
    path: Path, time: list[Channel], values: dict[Column, Array], options: LogOptions
) -> Times:
    if not time:
        return times_at_interval(path, len(next(iter(values.values()))), options)
    name = " and ".join(channel.name for channel in time)
    stamps = values.pop(time[-1].column)
    if not time[-1].holds_dates:
        return times_of_numbers(path, stamps, name, time[0].unit, options)
    if len(time) == 2:
        stamps += values.pop(time[0].column)
    return times_of_dates(stamps, name)


def _of_one_instance(
    path: Path, values: dict[Column, Array], instance: Channel, options: LogOptions
) -> tuple[dict[Column, Array], str]:
    names = values.pop(instance.column)
    found = {name.removesuffix(".0"): name for name in set(names) if name}
    if len(found) > _MAX_INSTANCES:
        raise XiyoloError(f"{path} holds more devices than the limit of {_MAX_INSTANCES}.")
    plural = f"devices in {instance.name}"
    chosen = choose_instance(path, found, options.instance, plural, _INSTANCE_FLAGS)
    rows = names == found[chosen]
    return {column: cells[rows] for column, cells in values.items()}, chosen


def _take_one_of_unnamed_devices(path: Path, log: Log, options: LogOptions) -> None:
    """nvidia-smi writes a row for each GPU in turn, and says which only if it is asked to."""
    head = log.readings[:2000]

    def repeats_every(count: int) -> bool:
        next_row, next_turn = (np.nansum(np.abs(head[n:] - head[:-n])) for n in (1, count))
        return bool(len(head) > 5 * count and next_turn < next_row / 4)

    # Any other log may hold one device's samples under a coarse clock, so it needs both signs.
    count = rows_a_turn(log.time_s)
    if "draw" not in log.sensor:
        count = count if repeats_every(count) else 1
    elif count == 1:
        count = next(filter(repeats_every, range(2, 9)), 1)
    found = [str(place) for place in range(count)]
    place = int(choose_instance(path, found, options.instance, "devices in turn", _INSTANCE_FLAGS))
    if count > 1:
        log.readings = log.readings[place::count]
        turn_s = log.time_s[: len(log.readings)]  # --interval is the time between turns
        log.time_s = turn_s if options.interval_s else log.time_s[place::count]
        log.source += f", row {place + 1} of every {count}"
