"""A file's bytes, gzipped or not, within limits of size."""

import gzip
import os
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError

MAX_BYTES = 4 * 2**30
MAX_LINE_BYTES = 2**20
MAX_GZIP_RATIO = 100
"""Real logs shrink 3 to 40 times. The ratio is held only beyond `_ANY_RATIO_BYTES`."""
_ANY_RATIO_BYTES = 16 * 2**20
_PIECE_BYTES = 4 * 2**20
_TAIL_BYTES = 2**15


def read_pieces(
    path: Path, *, max_bytes: int = MAX_BYTES, piece_bytes: int = _PIECE_BYTES
) -> Iterator[bytes]:
    """The content a piece at a time. A gzip stream that was cut off gives what it holds."""
    too_large = f"{path} holds more than the limit of {max_bytes // 2**20:,} MiB. Split it."
    if path.exists() and not path.is_file():
        raise XiyoloError(f"{path} is not a plain file. Save the data to a file, and name that.")
    with path.open("rb") as raw:
        if os.fstat(raw.fileno()).st_size > max_bytes:
            raise XiyoloError(too_large)
        if raw.peek(2)[:2] != b"\x1f\x8b":
            yield from iter(lambda: raw.read(piece_bytes), b"")
            return
        unpacked = gzip.GzipFile(fileobj=raw)
        while piece := _unpack(unpacked, piece_bytes, path):
            if unpacked.tell() > max_bytes:
                raise XiyoloError(too_large)
            if unpacked.tell() > max(_ANY_RATIO_BYTES, MAX_GZIP_RATIO * raw.tell()):
                raise XiyoloError(
                    f"{path} unpacks to more than {MAX_GZIP_RATIO} times its size, which is the "
                    "limit. If you trust it, unpack it with gunzip first."
                )
            yield piece


def read_head(path: Path, size: int) -> bytes:
    """The first `size` bytes of the content, or all of it."""
    return next(read_pieces(path, piece_bytes=size), b"")


def read_whole_lines(
    path: Path,
    skip_bytes: int = 0,
    *,
    max_bytes: int = MAX_BYTES,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Iterator[tuple[bytes, bool]]:
    """Runs of whole lines, each with whether it is the last, which holds the file's whole tail."""
    deque(islice(read_pieces(path), _ANY_RATIO_BYTES // _PIECE_BYTES + 1), 0)  # refuse a bomb first
    held = b""
    for piece in read_pieces(path, max_bytes=max_bytes):
        held, skip_bytes = held + piece[skip_bytes:], max(0, skip_bytes - len(piece))
        end = max(0, len(held) - _TAIL_BYTES)
        cut = held.rfind(b"\n", 0, end) + 1 or held.rfind(b"\r", 0, max(0, end - 1)) + 1
        if end - cut > max_line_bytes:
            raise XiyoloError(
                f"{path} has a line longer than the limit of {max_line_bytes >> 20} MiB."
            )
        if cut:
            yield held[:cut], False
            held = held[cut:]
    yield held, True


def _unpack(stream: gzip.GzipFile, size: int, path: Path) -> bytes:
    piece = bytearray()
    try:
        while len(piece) < size and (more := stream.read1(size - len(piece))):
            piece += more
    except EOFError:
        pass  # the writer was stopped, and what it had written is good
    except (zlib.error, gzip.BadGzipFile) as error:
        raise XiyoloError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    return bytes(piece)
