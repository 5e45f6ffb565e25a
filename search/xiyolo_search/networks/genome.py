"""A XiYOLO network's genes, and the TOML file that holds them."""

import json
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.networks.size import Size, parse_size
from xiyolo_search.networks.strides import STRIDE_SETS, USUAL_STRIDES

FORMAT_VERSION = 2
MAX_FILE_BYTES = 100_000

STAGES = ("backbone1", "backbone2", "backbone3", "backbone4", "fpn1", "fpn2", "pan1", "pan2")
RATIOS = (0.25, 0.5, 1.0)
KERNELS = (1, 3, 5)
GATES = ("none", "lite", "full")
REPEATS = range(13)
WIDTHS = range(8, 1281, 8)
CLASS_COUNTS = range(1, 5001)


class StageGenes(NamedTuple):
    repeats: int  # XiResOFA units
    width: int  # output channels
    r: float  # share of a unit's channels that its 1x1 keeps
    k: int  # a unit's kernel
    t: str  # a unit's gate


@dataclass(frozen=True)
class Genome:
    """An `Annotated` field is a key of the file, with its values. One with a default may be left
    out, so a new gene's default must give the networks that there were before it."""

    stages: tuple[StageGenes, ...]  # in the order of STAGES
    stem_width: Annotated[int, WIDTHS]
    head_width: Annotated[int, WIDTHS]
    size: Size
    classes: Annotated[int, CLASS_COUNTS]
    head_repeats: Annotated[int, range(1, 4)] = 2  # layers before the logits, in each branch
    block: Annotated[str, ("split", "plain")] = "split"
    strides: Annotated[tuple[int, ...], STRIDE_SETS] = USUAL_STRIDES

    @property
    def built_stages(self) -> tuple[str, ...]:
        """A PAN stage exists only to feed the head at its stride."""
        return STAGES[: STAGES.index("fpn2") + len(self.strides)]


_GENES = {f.name: get_args(f.type)[1] for f in fields(Genome) if get_origin(f.type) is Annotated}
_DEFAULTS = {f.name: f.default for f in fields(Genome) if f.default is not MISSING}


def read_genome(path: Path) -> Genome:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise XiyoloError(f"it is larger than {MAX_FILE_BYTES} bytes.")
        return parse_genome(path.read_text("utf-8-sig", errors="replace"))
    except XiyoloError as error:
        raise XiyoloError(f"Cannot read the genome {path}: {error}") from error


def write_genome(path: Path, genome: Genome) -> None:
    write_atomically(path, format_genome(genome))


def format_genome(genome: Genome) -> str:
    stages = "".join(
        f'{name} = {{ repeats = {repeats}, width = {width}, r = {r:g}, k = {k}, t = "{t}" }}\n'
        for name, (repeats, width, r, k, t) in zip(STAGES, genome.stages, strict=True)
    )
    whole = {"version": FORMAT_VERSION, "size": str(genome.size)}
    whole |= {name: getattr(genome, name) for name in _GENES}
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in whole.items())
    return f"{lines}\n[stages]\n{stages}"


def parse_genome(text: str) -> Genome:
    try:
        # No key or value has a meaningful capital, so any letter case is as good.
        document = tomllib.loads(text.lower().replace("\N{NO-BREAK SPACE}", " "))
    except (ValueError, RecursionError) as error:
        raise XiyoloError(f"it is not TOML in UTF-8: {error}.") from error
    version = document.get("version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise XiyoloError(f"its format version is {version}, from a newer XiYOLO. Upgrade XiYOLO.")
    document = _DEFAULTS | document
    _check_keys("the file", document, ("version", "size", *_GENES, "stages"))
    _choice("version", version, range(1, FORMAT_VERSION + 1))
    _check_keys("[stages]", document["stages"], STAGES)
    return Genome(
        stages=tuple(_stage_genes(name, document["stages"][name]) for name in STAGES),
        size=parse_size(document["size"]),
        **{name: _choice(name, document[name], allowed) for name, allowed in _GENES.items()},
    )


def _stage_genes(stage: str, table: Any) -> StageGenes:
    _check_keys(stage, table, StageGenes._fields)
    choices = zip(StageGenes._fields, (REPEATS, WIDTHS, RATIOS, KERNELS, GATES), strict=True)
    return StageGenes(*(_choice(f"{stage}'s {key}", table[key], each) for key, each in choices))


def _check_keys(place: str, table: Any, keys: Collection[str]) -> None:
    found = table if isinstance(table, dict) else {}
    faults = [f"has the unknown key {key!r}" for key in found if key not in keys]
    faults += [f"lacks {key!r}" for key in keys if key not in found]
    if faults:
        raise XiyoloError(f"{place} {faults[0]}. Its keys are {', '.join(keys)}.")


def _choice(name: str, value: Any, allowed: Sequence[Any]) -> Any:
    """The allowed value that equals `value`, so that 1, 1.0 and "1" make the same genome."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    typed = value
    if isinstance(allowed[0], tuple):
        typed = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not isinstance(value, bool) and typed in allowed:
        return allowed[allowed.index(typed)]
    if isinstance(allowed, range):
        kind = "a whole number" if allowed.step == 1 else f"a multiple of {allowed.step}"
        wanted = f"{kind} from {allowed[0]} to {allowed[-1]}"
    else:
        wanted = f"one of {', '.join(map(json.dumps, allowed))}"
    raise XiyoloError(f"{name} is {value!r}, and must be {wanted}.")
