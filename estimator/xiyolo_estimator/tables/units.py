"""The units that tables state, and finding them in a column's name."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    symbol: str
    quantity: str
    size: float
    """In the SI unit of its quantity."""


_PREFIXES = {
    "": ("", 1.0),
    "k": ("kilo", 1e3),
    "c": ("centi", 1e-2),
    "m": ("milli", 1e-3),
    "u": ("micro", 1e-6),
    "n": ("nano", 1e-9),
}
# Symbol, quantity, size, the prefixes that it takes, and its other spellings.
_BASES = [
    ("s", "time", 1.0, "mun", ("sec", "second")),
    ("min", "time", 60.0, "", ("minute",)),
    ("h", "time", 3600.0, "", ("hr", "hour")),
    ("d", "time", 86400.0, "", ("day",)),
    ("W", "power", 1.0, "kmun", ("watt",)),
    ("V", "voltage", 1.0, "mu", ("volt", "vdc")),
    ("A", "current", 1.0, "cmun", ("amp", "ampere")),
    ("J", "energy", 1.0, "kmun", ("joule",)),
    ("Ws", "energy", 1.0, "m", ("wattsecond",)),
    ("Wh", "energy", 3600.0, "kmu", ("watthour",)),
    ("Ah", "charge", 3600.0, "mu", ("amphour",)),
    ("%", "share", 0.01, "", ()),
]


def _spellings() -> dict[str, Unit]:
    known = {}
    for symbol, quantity, size, prefixes, words in _BASES:
        for prefix in ("", *prefixes):
            long_prefix, factor = _PREFIXES[prefix]
            unit = known[prefix + symbol.lower()] = Unit(prefix + symbol, quantity, size * factor)
            for word in words:
                for start in (prefix, long_prefix):
                    known[start + word] = known[f"{start}{word}s"] = unit
    return known | {"millis": known["ms"], "micros": known["us"], "nanos": known["ns"]}


_UNITS = _spellings()
# `powermW` is in milliwatts and `busV` in volts, but `meanW` and `ImA` are left whole: either
# break would be a guess.
_WORD_BREAK = re.compile(
    r"(?:(?<=ower)|(?<=rent)|(?<=tage)|(?<=ergy))(?=[kmun][AVWJ]h?$)"
    r"|(?<=[a-z])(?=[A-Z])(?!(?<=[kmun])[AVWJ](?:h|olts?|atts?|mps?|oules?)?$)"
)


def find_unit(text: str) -> Unit | None:
    """The unit that `text` spells. Case is ignored: nothing here is measured in megawatts."""
    return _UNITS.get(re.sub(r"[\s()\[\]\-]", "", _plain(text)).lower())


def symbols_of(quantity: str) -> str:
    return ", ".join(dict.fromkeys(u.symbol for u in _UNITS.values() if u.quantity == quantity))


def words_of(name: str) -> list[str]:
    """A name's words in lower case, however they were joined: `busVoltage_mV` has three."""
    words: list[str] = []
    for part in re.findall(r"[^\W_]+|%", _plain(name)):
        for word in [part] if find_unit(part) else _WORD_BREAK.split(part):
            if words and find_unit(words[-1] + word):  # `milli watts`, `watt hours`
                word = words.pop() + word
            words.append(word.casefold())
    return words


def unit_in_name(name: str) -> Unit | None:
    """The unit in a name's brackets, else the last that is one of its words."""
    for bracketed in re.findall(r"[(\[]([^()\[\]]*)[)\]]", name):
        if unit := find_unit(bracketed):
            return unit
    words = words_of(name)
    for index, word in reversed(list(enumerate(words))):
        # `power_min` is a minimum, `in_h` a height, and `phase_a_power` holds no amps.
        if word in ("min", "h", "d") or not (unit := find_unit(word)):
            continue
        if len(word) > 1 or index == len(words) - 1 or unit.quantity in words[:index]:
            return unit
    return None


def _plain(text: str) -> str:
    # The micro sign is the only prefix outside ASCII, so an undecodable byte there is one too.
    return re.sub("[\u03bc\u039c\ufffd]", "u", unicodedata.normalize("NFKC", text))
