"""Writing the vectors: `python -m tools.vectors.generate`, or `make vectors`.

Cases come from a hash, so that they are the same under any version of Python and its libraries. A
case becomes a vector when a port with the mistake that it names would fail on it, and when the
reference and the literal definitions agree on its result.
"""

import json
from collections.abc import Iterator
from typing import Any

from dpspec._files._text import write_atomically
from dpspec.conformance._encodings import encode
from dpspec.conformance._operations import OPERATIONS, Args, Dice, Operation
from dpspec.conformance._vectors import SHIPPED, PortCase
from dpspec.protocol._lines import compact

from .literal import LITERAL
from .mistakes import MISTAKES, Mistake
from .mistakes.rejections import DESCRIPTIONS, rejections
from .schemas import VECTORS_SCHEMA, schemas

VECTORS_PER_MISTAKE = 10
FEWEST_PER_MISTAKE = 3
CASES_TRIED = 600


class GenerationError(Exception):
    """A vector would be wrong, or would not do what it says."""


def vector_file(operation: Operation) -> str:
    """Return the vectors of one operation: the valid ones, smallest first, then the others."""
    valid = sorted(_valid(operation), key=lambda named: named[1].size)
    vectors = [
        {"id": f"{operation.name}-{number}", "catches": name, "args": found.args}
        | ({"reject": True} if found.reject else {"result": found.result})
        for number, (name, found) in enumerate([*valid, *_invalid(operation)], start=1)
    ]
    mistakes = {m.name: m.description for m in MISTAKES[operation.name]}
    mistakes |= {name: DESCRIPTIONS[name] for name in rejections(operation)}
    return _one_entry_a_line(
        {
            "format": 1,
            "kind": "vectors",
            "version": operation.since,
            "schema": VECTORS_SCHEMA,
            "op": operation.name,
            "comparison": "check" if operation.check else "equal",
            "count": len(vectors),
            "mistakes": mistakes,
            "vectors": vectors,
        }
    )


def _valid(operation: Operation) -> list[tuple[str, PortCase]]:
    """Give each case to the mistake with the fewest vectors so far, of those that it catches."""
    mistakes = MISTAKES[operation.name]
    kept = {m.name: [_example(operation, m, args) for args in m.examples] for m in mistakes}
    wanting = [mistake for mistake in mistakes if not mistake.examples]
    examples = {found.size for cases in kept.values() for found in cases}
    for found in _answered(operation, examples):
        wanting.sort(key=lambda mistake: len(kept[mistake.name]))
        caught = (m for m in wanting if m.is_caught_by(operation, found.args, found.result))
        if mistake := next(caught, None):
            kept[mistake.name].append(_confirmed(operation, found))
            wanting = [m for m in wanting if len(kept[m.name]) < VECTORS_PER_MISTAKE]
        if not wanting:
            break
    if short := [m.name for m in wanting if len(kept[m.name]) < FEWEST_PER_MISTAKE]:
        raise GenerationError(
            f"Too few cases of {operation.name} catch {', '.join(short)}. "
            "Strengthen the generator, or give the mistake examples."
        )
    return [(name, found) for name, cases in kept.items() for found in cases]


def _answered(operation: Operation, seen: set[tuple[int, str]]) -> Iterator[PortCase]:
    """Yield valid cases that were not `seen` before, each with little more tape than it reads."""
    for number in range(CASES_TRIED):
        args = operation.random_request(Dice.seeded(f"{operation.name} {number}"))
        if (found := PortCase.from_reference(operation, args)).reject:
            continue
        if "tape" in args:
            # The spare bytes let a port that reads too much show a wrong answer, not an error.
            args["tape"] = args["tape"][: 2 * (found.result["bits"] // 8 + 3)]
        if found.size not in seen:
            seen.add(found.size)
            yield found


def _example(operation: Operation, mistake: Mistake, args: Args) -> PortCase:
    found = PortCase.from_reference(operation, args)
    if found.reject or not mistake.is_caught_by(operation, args, found.result):
        raise GenerationError(f"{operation.name} {compact(args)} does not catch {mistake.name}.")
    return _confirmed(operation, found)


def _confirmed(operation: Operation, found: PortCase) -> PortCase:
    """Return the case with the literal result. Of several right ones, it depends on no solver."""
    literal = encode(LITERAL[operation.name](*operation.read(found.args)))
    for one, other in ((literal, found.result), (found.result, literal)):
        if objection := operation.what_is_wrong(found.args, one, other):
            raise GenerationError(
                f"On {operation.name} {compact(found.args)} the reference gives {found.result} "
                f"and the literal definitions {literal}. {objection}"
            )
    return PortCase(found.args, literal)


def _invalid(operation: Operation) -> Iterator[tuple[str, PortCase]]:
    seen = set()
    for name, spoilt in rejections(operation).items():
        for args in spoilt:
            if not (found := PortCase.from_reference(operation, args)).reject:
                raise GenerationError(f"The reference accepts {operation.name} {compact(args)}.")
            if found.size not in seen:
                seen.add(found.size)
                yield name, found


def _one_entry_a_line(document: dict[str, Any]) -> str:
    """Return JSON that is compact, and in which one changed vector is one changed line."""

    def spread(value: Any) -> str:
        if isinstance(value, dict):
            entries, ends = [f"{json.dumps(k)}: {compact(v)}" for k, v in value.items()], "{}"
        elif isinstance(value, list) and isinstance(value[0], dict):
            entries, ends = list(map(compact, value)), "[]"
        else:
            return compact(value)
        return ends[0] + "\n" + ",\n".join(f"  {entry}" for entry in entries) + "\n " + ends[1]

    return "{\n" + ",\n".join(f' "{k}": {spread(v)}' for k, v in document.items()) + "\n}\n"


def main() -> None:
    """Replace the shipped vectors."""
    texts = {f"{name}.json": vector_file(operation) for name, operation in OPERATIONS.items()}
    texts |= {path: _one_entry_a_line(schema) for path, schema in schemas().items()}
    for path in SHIPPED.rglob("*.json"):
        if path.relative_to(SHIPPED).as_posix() not in texts:
            path.unlink()
    for name, text in texts.items():
        write_atomically(SHIPPED / name, text)
    count = sum(json.loads(text).get("count", 0) for text in texts.values())
    print(f"Wrote {count} vectors to {SHIPPED}.")


if __name__ == "__main__":
    main()
