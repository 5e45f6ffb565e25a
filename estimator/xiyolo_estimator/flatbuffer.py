"""Reads a flatbuffer's tables by field number, several times as fast as generated accessors."""

from struct import unpack_from
from typing import Any


class Table:
    """A damaged one raises struct.error or ValueError. A field that is absent is 0 or empty."""

    def __init__(self, content: bytes, pointer: int = 0) -> None:
        """The table that the offset at `pointer` leads to: by default, the root."""
        self._content = content
        self._start = self._follow(pointer)
        index = self._start - unpack_from("<i", content, self._start)[0]
        if index < 0:
            raise ValueError("a table's index lies before the file")
        (size,) = unpack_from("<H", content, index)
        self._offsets = unpack_from(f"<{min(size // 2, 16)}H", content, index)[2:]

    def number(self, field: int, code: str = "i") -> Any:
        """`code` is its type, as `struct` spells it."""
        place = self._place(field)
        return unpack_from(f"<{code}", self._content, place)[0] if place else 0

    def table(self, field: int) -> "Table | None":
        return Table(self._content, place) if (place := self._place(field)) else None

    def tables(self, field: int, most: int) -> list["Table"]:
        return [Table(self._content, pointer) for pointer in self.places(field, 4, most)]

    def integers(self, field: int, most: int) -> list[int]:
        places = self.places(field, 4, most)
        return list(unpack_from(f"<{len(places)}i", self._content, places.start))

    def text(self, field: int, most: int) -> str:
        places = self.places(field, 1, most)
        return self._content[places.start : places.stop].decode()

    def places(self, field: int, item_bytes: int, most: int) -> range:
        """Where each item of a vector lies."""
        if not (place := self._place(field)):
            return range(0)
        first = self._follow(place) + 4
        (count,) = unpack_from("<I", self._content, first - 4)
        if count > most or first + count * item_bytes > len(self._content):
            raise ValueError("a vector is too long")
        return range(first, first + count * item_bytes, item_bytes)

    def _place(self, field: int) -> int:
        offset = self._offsets[field] if field < len(self._offsets) else 0
        return offset and self._start + offset

    def _follow(self, pointer: int) -> int:
        return pointer + unpack_from("<I", self._content, pointer)[0]
