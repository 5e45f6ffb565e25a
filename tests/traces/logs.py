"""Writing small logs, and reading them back."""

import pytest

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.results import results_of_log


def write(folder, content, name="log.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def table(header, row, count=21):
    """A header above `row(0)` to `row(count - 1)`."""
    return "".join(f"{line}\n" for line in [header, *map(row, range(count))] if line is not None)


def samples(time_s, power_w):
    return "time_s,power_w\n" + "".join(f"{t},{p}\n" for t, p in zip(time_s, power_w, strict=True))


def read(path, **options):
    return results_of_log(str(path), LogOptions(**options))


def read_one(path, **options):
    (result,) = read(path, **options)
    return result


def refusal(path, **options):
    with pytest.raises(XiyoloError) as caught:
        read(path, **options)
    return str(caught.value)
