"""Reading vector files."""

from pathlib import Path
from typing import Any

import attrs

import dpspec.vectors
from dpspec._files._documents import check_format, read_json
from dpspec._files._structure import errors_at, suggestion
from dpspec.definitions._errors import InputError, brief
from dpspec.protocol._lines import compact

from ._operations import OPERATIONS, Args, Operation

VERSION = 2
SHIPPED = Path(dpspec.vectors.__file__).parent


@attrs.frozen
class PortCase:
    """Arguments and one right `result`, unless the right answer is to `reject` them.

    A vector also has an `id`, and says which `mistake` it is there to catch.
    """

    args: Args
    result: Any = None
    reject: bool = False
    id: str | None = None
    mistake: str = ""

    @classmethod
    def from_reference(cls, operation: Operation, args: Args) -> "PortCase":
        """Return the case with the reference's answer."""
        try:
            return cls(args, operation.answer(args))
        except InputError:
            return cls(args, reject=True)

    @property
    def size(self) -> tuple[int, str]:
        """Smaller cases are easier to read."""
        text = compact(self.args)
        return len(text), text


def vector_files(path: Path) -> list[Path]:
    """Return the files of a folder of vectors, or the one file."""
    return sorted(path.glob("*.json")) if path.is_dir() else [path]


def load_vectors(path: Path) -> dict[str, list[PortCase]]:
    """Return the vectors in a file, or in the files of a folder, by operation."""
    files = vector_files(path)
    if not files:
        raise InputError(f"{path} holds no .json file. Name a folder of vector files.")
    found: dict[str, list[PortCase]] = {}
    for op, cases in map(_read_file, files):
        if cases:
            found.setdefault(op, []).extend(cases)
    return found


def _read_file(path: Path) -> tuple[str, list[PortCase]]:
    document = read_json(path)
    check_format(document, path, "vector file")
    op, vectors = document.get("op"), document.get("vectors")
    mistakes = document.get("mistakes", {})
    if not (isinstance(op, str) and isinstance(vectors, list) and isinstance(mistakes, dict)):
        raise InputError(f"{path} is no vector file. Give it an `op` and a list of `vectors`.")
    if op not in OPERATIONS:
        raise InputError(f"{path}: the op {brief(op)} is unknown. {suggestion(op, OPERATIONS)}")
    if document.get("count", len(vectors)) != len(vectors):
        raise InputError(
            f"{path} has {len(vectors)} vectors, and `count` is {brief(document['count'])}. "
            "Restore the vectors, or mend the count."
        )
    cases = []
    for number, vector in enumerate(vectors, start=1):
        with errors_at(f"{path}, vector {number}"):
            cases.append(_case(OPERATIONS[op], vector, f"{path.stem}-{number}", mistakes))
    return op, cases


def _case(operation: Operation, vector: Any, unnamed: str, mistakes: dict[str, Any]) -> PortCase:
    if not isinstance(vector, dict) or not isinstance(args := vector.get("args"), dict):
        raise InputError("it has no `args`. Give it an object of arguments.")
    if (reject := vector.get("reject") is True) == ("result" in vector):
        raise InputError('give it either a `result` or "reject": true.')
    try:
        compact(vector)
    except ValueError:
        raise InputError("it holds NaN or an infinity, which is not JSON. Take it out.") from None
    if not reject:
        operation.read(args)
        operation.result.read(vector["result"], "result")
    name = str(vector.get("catches", ""))
    mistake = f"{name}: {mistakes[name]}" if name in mistakes else name
    return PortCase(args, vector.get("result"), reject, str(vector.get("id", unnamed)), mistake)
