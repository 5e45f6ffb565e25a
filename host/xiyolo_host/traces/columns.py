"""Decides, from names and units alone, which of a table's columns hold what."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.cells import is_date
from xiyolo_estimator.tables.layout import Column, Layout
from xiyolo_estimator.tables.named import find_column, name_key
from xiyolo_estimator.tables.units import Unit, find_unit, words_of
from xiyolo_host.analysis.trace import Floats
from xiyolo_host.traces.dates import read_date_cells, seconds_of
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.times import unix_unit


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAMES = {
    "time": _words("time timestamp t ts elapsed epoch unix unixtime uptime datetime date stamp"),
    "power": _words("power pwr wattage p"),
    "energy": _words("energy consumption"),
    "current": _words("current curr cur i"),
    "voltage": _words("voltage vbus vbat vbatt u"),
}
_NOT_READINGS = _words(
    "min max minimum maximum peak std stdev stddev limit cap range default set setpoint target "
    "factor reactive apparent shunt vshunt cell remaining capacity full design state mode "
    "delta dt duration latency interval per"
)
_OF_THE_WHOLE = [_words("total tot sum"), _words("main in input system battery")]
_OF_THE_SUPPLY = _words("bus vbus vin")
_INSTANCES = _words(
    "index idx id gpu inst instance battery channel ch device uuid name serial pci bus entity "
    "socket domain zone sensor rail card node host number"
)
# Headers that state no units, but whose units their makers fix.
_CONVENTIONS = [
    # Joulescope statistics
    {"time": "s", "current": "A", "voltage": "V", "power": "W", "charge": "", "energy": "J"},
    # PX4 battery_status, from ulog2csv
    {"timestamp": "us", "voltagev": "V", "currenta": "A", "dischargedmah": ""},
    # ArduPilot BAT
    {"timeus": "us", "volt": "V", "curr": "A"},
    # MAVLink SYS_STATUS
    {"voltagebattery": "mV", "currentbattery": "cA"},
]


@dataclass(frozen=True)
class Channel:
    """A column with the unit that the file gives it, if any."""

    column: Column
    unit: Unit | None

    @property
    def name(self) -> str:
        return repr(self.column.name)

    @property
    def words(self) -> set[str]:
        return set(words_of(self.column.name))

    @cached_property
    def holds_dates(self) -> bool:
        return holds_dates(self.column)

    def is_variant_of(self, other: "Channel") -> bool:
        """As `power.draw.average` is of `power.draw`, or one reading in another unit."""
        mine, theirs = ({word for word in c.words if not find_unit(word)} for c in (self, other))
        return mine > theirs or (mine == theirs and self.unit != other.unit)

    @cached_property
    def sample(self) -> Floats:
        """Its first values: numbers in its own unit, or dates in seconds."""
        if self.holds_dates:
            return seconds_of(self.date_parts())[0]
        return np.array([self.column.style.read(cell) for cell in self.column.sample], float)

    def date_parts(self) -> Floats:
        return read_date_cells(np.array([cell.encode() for cell in self.column.sample]))


def holds_dates(column: Column) -> bool:
    return 2 * sum(map(is_date, column.sample[:10])) > len(column.sample[:10])


class Channels:
    """A table's columns, sorted by what they may hold."""

    def __init__(self, layout: Layout, options: LogOptions) -> None:
        self._layout, self._options = layout, options
        keys = [name_key(column.name) for column in layout.columns]
        convention = next((c for c in _CONVENTIONS if c.keys() <= set(keys)), {})
        self._all = [
            Channel(column, column.style.unit or find_unit(convention.get(key, "")))
            for column, key in zip(layout.columns, keys, strict=True)
        ]
        self._usual = [c for c, key in zip(self._all, keys, strict=True) if convention.get(key)]

    def named(self, quantity: str) -> list[Channel]:
        """The columns that the user named for this quantity, by name or by number from 1."""
        named = []
        for name in self._options.columns(quantity):
            column = find_column(self._layout, name)
            if column is None and name not in map(str, range(1, len(self._all) + 1)):
                raise XiyoloError(
                    f"{self._layout.path} has no column {name!r} for --{quantity}-column. "
                    f"Its columns are {self._layout.listing()}."
                )
            channel = self._all[column.index if column else int(name) - 1]
            fits = channel.unit and channel.unit.quantity == quantity
            named.append(channel if fits else Channel(channel.column, None))
        return named

    def candidates(self, quantity: str) -> list[Channel]:
        def holds(channel: Channel) -> bool:
            # `current_power` is a power, and `current_time` a time.
            named = next((q for q in _NAMES if channel.words & _NAMES[q]), None)
            if quantity != (channel.unit.quantity if channel.unit else named):
                return False
            is_other = channel.words & _NOT_READINGS or channel.holds_dates
            return not is_other and bool(np.isfinite(channel.sample).any())

        return list(filter(holds, self._usual)) or list(filter(holds, self._all))

    def choose(self, quantity: str, beside: Channel | None = None) -> Channel | None:
        """The one column of this quantity, or the one that stands for the whole device."""
        found = self.named(quantity) or self.candidates(quantity)
        found = [channel for channel in found if channel.unit] or found
        if beside and found:
            shared = [len(channel.words & beside.words) for channel in found]
            found = [c for c, count in zip(found, shared, strict=True) if count == max(shared)]
        for words in [*_OF_THE_WHOLE, _OF_THE_SUPPLY] if quantity == "voltage" else _OF_THE_WHOLE:
            found = [channel for channel in found if channel.words & words] or found
        for channel in found:
            if all(other is channel or other.is_variant_of(channel) for other in found):
                return channel
        if not found:
            return None
        adding = " (repeat it to add columns up)" if quantity == "power" else ""
        raise XiyoloError(
            f"{self._layout.path} has {len(found)} {quantity} columns: "
            f"{', '.join(c.name for c in found)}. Choose with --{quantity}-column{adding}."
        )

    def time(self) -> list[Channel]:
        """The finest time column, after the column of days where it has only the time of day."""

        def is_time(channel: Channel) -> bool:
            if channel.holds_dates:
                return True
            is_named = bool(channel.words & _NAMES["time"])
            if not (channel.unit.quantity == "time" if channel.unit else is_named):
                return False
            is_other = channel.words & (_NOT_READINGS - {"min"})  # which here means minutes
            steps = np.diff(channel.sample)
            rises, falls = np.sum(steps > 0), np.sum(steps < 0)
            is_steady = min(rises, falls) <= max(rises, falls) / 3 and (is_named or rises > 0)
            return bool(channel.column.sample and is_steady and not is_other)

        def merit(channel: Channel) -> tuple[bool, bool, int, bool]:
            sample = channel.sample
            has_unit = bool(channel.holds_dates or channel.unit or unix_unit(sample))
            count = len(np.unique(sample))
            return count > 1, has_unit, count, not channel.holds_dates

        found = self.named("time") or list(filter(is_time, self._all))
        if not found:
            return []
        best = max(found, key=merit)
        if best.holds_dates and not np.nan_to_num(best.date_parts()[:, 0]).any():
            for other in self._all:
                if other.holds_dates and np.all(other.date_parts() * [0, 1] == 0):
                    return [other, best]
        return [best]

    def instance(self) -> Channel | None:
        """The column that says which of several devices, taking turns, a row is about."""
        for channel in self._all:
            cells = channel.column.sample
            if self._layout.header:
                may_be_id = bool(channel.words) and channel.words <= _INSTANCES
            else:
                may_be_id = cells[:2] == ["0", "1"]
            wanted = self._options.instance
            is_wanted = wanted is not None and bool(cells) and set(cells) <= {"0", str(wanted)}
            if may_be_id and (is_wanted or _come_in_turn(cells)):
                return channel
        return None


def _come_in_turn(cells: list[str]) -> bool:
    """Whether a few values keep coming round, as ids do and a `gpu` column of loads does not."""
    usual = {cell for cell, count in Counter(cells).items() if count > 1}
    turn = min(2 * len(usual) + 10, len(cells) // 2)
    if len(usual) < 2:
        return False
    starts = range(0, len(cells) - turn + 1, turn)
    return bool(np.mean([usual <= set(cells[start : start + turn]) for start in starts]) > 0.6)
