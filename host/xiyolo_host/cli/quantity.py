"""An option's number, with or without its unit."""

import string
from typing import Any

import click


class Quantity(click.ParamType):
    """`sizes` gives each unit as a multiple of the first, which a bare number is in."""

    def __init__(self, name: str, sizes: dict[str, float]) -> None:
        self.name, self._sizes = name, sizes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip().lower()
        digits = text.rstrip(string.ascii_letters + "%")
        sizes = {"": 1} | {unit.lower(): size for unit, size in self._sizes.items()}
        try:
            return float(digits) * sizes[text[len(digits) :]]
        except (ValueError, KeyError):
            units = ", ".join(self._sizes)
            self.fail(f"{value!r} is not a number of {self.name}, or one ending in {units}.")


SECONDS = Quantity("seconds", {"s": 1, "ms": 1e-3, "us": 1e-6, "min": 60, "h": 3600})
