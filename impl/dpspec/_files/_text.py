"""Text files: decoding whatever they were saved as, and replacing them atomically."""

import codecs
import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from dpspec.definitions import InputError

StrPath: TypeAlias = str | os.PathLike[str]

MEGABYTE = 1 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "compressed",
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


def marked_encoding(content: bytes, path: StrPath) -> str | None:
    """Return the encoding that the first bytes declare, if any. Refuse those of a binary file."""
    for start, kind in _NOT_TEXT.items():
        if content.startswith(start):
            raise InputError(f"{path} is {kind}, not text. Save it as plain UTF-8 text.")
    return next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)


def encoding_of(content: bytes, path: StrPath) -> str:
    """Return the encoding in which `content` is text: by its mark, else UTF-8, else Windows'."""
    if marked := marked_encoding(content, path):
        candidates = [marked]
    elif b"\0" in content[:200]:
        odd_zeros, even_zeros = content[1:200:2].count(0), content[:200:2].count(0)
        candidates = ["utf-16-le" if odd_zeros > even_zeros else "utf-16-be"]
    else:
        candidates = ["utf-8", "cp1252"]
    for encoding in candidates:
        if _decodes(content, encoding):
            return encoding
    raise InputError(f"{path} is not text in {' or '.join(candidates)}. Save it as UTF-8.")


def _decodes(content: bytes, encoding: str) -> bool:
    pieces = (content[at : at + MEGABYTE] for at in range(0, len(content), MEGABYTE))
    try:
        return not any("\0" in text for text in codecs.iterdecode(pieces, encoding))
    except UnicodeError:
        return False


def read_text(path: StrPath, *, limit: int = 256 * MEGABYTE) -> str:
    """Return the text of a file of at most `limit` bytes, with every line ending as \\n."""
    content = read_bytes(path, limit)
    text = content.decode(encoding_of(content, path))
    return text.replace("\r\n", "\n").replace("\r", "\n")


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


def unwritable(path: StrPath, error: OSError) -> InputError:
    """Return the error for an output that the system refuses."""
    return InputError(f"{path} cannot be written: {error.strerror}. Choose another path.")


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
