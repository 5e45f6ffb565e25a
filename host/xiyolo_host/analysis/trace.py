"""What the analysis is given: power samples, and the times at which the model ran."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Trace:
    """Power samples in time order."""

    time_s: Floats
    power_w: Floats


@dataclass(frozen=True, eq=False)
class Blocks:
    """Spans of load in time order, on the trace's clock."""

    start_s: Floats
    end_s: Floats
    inferences: Floats
    """How many ran in each span. Where only a total is known, it is shared out by duration."""

    def __len__(self) -> int:
        return len(self.start_s)
