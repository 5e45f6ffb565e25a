"""What the analysis is given: power samples, and the times at which the model ran."""

from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.arrays import Floats


class _Columns:
    """Takes lists and pandas columns too."""

    def __post_init__(self) -> None:
        columns = vars(self)
        columns.update({name: np.asarray(values, float) for name, values in columns.items()})


@dataclass(frozen=True, eq=False)
class Trace(_Columns):
    """Power samples in time order."""

    time_s: Floats
    power_w: Floats

    @property
    def weights_s(self) -> Floats:
        """The time that each sample stands for."""
        return np.gradient(self.time_s)

    @property
    def lengths(self) -> Floats:
        """How long each sample was averaged for, as a multiple of the usual."""
        return np.ones(len(self.time_s))


@dataclass(frozen=True, eq=False)
class CounterTrace(Trace):
    """Power that was worked out from an energy counter, with the readings that were fresh."""

    read_s: Floats
    read_j: Floats


@dataclass(frozen=True, eq=False)
class Rises(Trace):
    """A counter's mean power from each reading to the next, stamped half way between them."""

    over_s: Floats

    @classmethod
    def of(cls, read_s: Floats, read_j: Floats) -> "Rises":
        over_s = np.diff(read_s)
        return cls(read_s[:-1] + over_s / 2, np.diff(read_j) / over_s, over_s)

    @property
    def weights_s(self) -> Floats:
        return self.over_s

    @property
    def lengths(self) -> Floats:
        return self.over_s / np.median(self.over_s)


@dataclass(frozen=True, eq=False)
class Blocks(_Columns):
    """Spans of load in time order, on the trace's clock."""

    start_s: Floats
    end_s: Floats
    inferences: Floats
    """How many ran in each span. Where only a total is known, it is shared out by duration."""

    def __len__(self) -> int:
        return len(self.start_s)
