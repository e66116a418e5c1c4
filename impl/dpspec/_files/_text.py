"""Text files: decoding whatever they were saved as, and replacing them atomically."""

import contextlib
import json
import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from dpspec.definitions import InputError

StrPath: TypeAlias = str | os.PathLike[str]

MEGABYTE = 1 << 20

_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed by gzip",
    b"BZh": "compressed by bzip2",
    b"\xfd7zXZ\0": "compressed by xz",
    b"\x28\xb5\x2f\xfd": "compressed by zstd",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0\0": "a Feather file",
    b"SQLite format 3\0": "an SQLite database",
    b"\x93NUMPY": "a numpy array",
}
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Return `text` with whatever could steer a terminal or break XML spelt out, as in \\x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def read_bytes(path: StrPath, limit: int) -> bytes:
    """Return the content of a file or pipe of at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_large else b"".join(_chunks(file.read, limit))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}. Check the path.") from None
    if too_large or len(content) > limit:
        raise InputError(f"{path} is over the limit of {limit // MEGABYTE} MB. Use a smaller file.")
    return content


def _chunks(read: Callable[[int], bytes], limit: int) -> Iterator[bytes]:
    while limit >= 0 and (chunk := read(MEGABYTE)):
        limit -= len(chunk)
        yield chunk


def refuse_binary(content: bytes, path: StrPath) -> None:
    """Refuse a file whose first bytes are those of a common binary format."""
    for start, kind in _NOT_TEXT.items():
        if content.startswith(start):
            raise InputError(f"{path} is {kind}, not text. Save it as plain UTF-8 text.")


def decode(content: bytes) -> tuple[str, bool]:
    """Return the text, and whether it is in Unicode or in Windows-1252, as Excel saves."""
    from bs4.dammit import UnicodeDammit

    if not content:  # UnicodeDammit would log a failure.
        return "", True
    # The first that fits is taken, and Latin-1 fits all. Statistical detectors misread short files.
    encodings = [json.detect_encoding(content), "windows-1252", "latin-1"]
    decoded = UnicodeDammit(content, user_encodings=encodings)
    return decoded.unicode_markup or "", decoded.original_encoding != "latin-1"


def text_of(content: bytes, path: StrPath) -> str:
    """Return the text of a public file."""
    refuse_binary(content, path)
    text, is_known = decode(content)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path} is not text: line {line} holds a NUL byte. Save it as UTF-8.")
    if not is_known:
        raise InputError(f"{path} is not text in Unicode or Windows-1252. Save it as UTF-8.")
    return text


def read_text(path: StrPath, *, limit: int = 256 * MEGABYTE) -> str:
    """Return the text of a file of at most `limit` bytes, with every line ending as \\n."""
    return text_of(read_bytes(path, limit), path).replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: StrPath, content: str | bytes | Iterable[str]) -> None:
    """Write the file whole, as UTF-8 if text, or leave it as it was. Missing folders are made."""
    pieces = [content] if isinstance(content, str | bytes) else content
    encoded = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    try:
        if is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                stream.writelines(encoded)
        else:
            _replace(Path(os.path.realpath(path)), encoded)
    except OSError as error:
        raise unwritable(path, error) from None


def is_stream(path: Path) -> bool:
    """Return whether `path` is a device or a pipe, which renaming a file over it would destroy."""
    return path.is_char_device() or path.is_fifo()


def line_error(path: StrPath, line: int, message: str) -> InputError:
    """Return the error for something wrong on a line of a file."""
    return InputError(f"{path}, line {line}: {message}")


def unwritable(path: StrPath, error: OSError) -> InputError:
    """Return the error for an output that the system refuses."""
    return InputError(f"{path} cannot be written: {error.strerror}. Choose another path.")


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.parent / f".{secrets.token_hex(8)}.tmp"
    with _removed_at_last(draft):
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)


@contextlib.contextmanager
def _removed_at_last(draft: Path) -> Iterator[None]:
    """Remove `draft` on leaving, or on a signal that would end the process with no clean-up."""

    def terminate(number: int, _: object) -> None:
        with contextlib.suppress(OSError):
            draft.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with contextlib.ExitStack() as leaving:
        if threading.current_thread() is threading.main_thread():
            for number in _TERMINATIONS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    leaving.callback(signal.signal, number, signal.signal(number, terminate))
        leaving.callback(draft.unlink, missing_ok=True)
        yield
