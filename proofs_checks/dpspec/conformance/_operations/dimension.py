"""Discretisation and shattering."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from dpspec import definitions, dimension
from dpspec.definitions import (
    BinaryTree,
    Discretisation,
    FiniteClass,
    InputError,
    Node,
    ShatteringCertificate,
)
from dpspec.definitions._classes import Function
from dpspec.definitions._numbers import Exact

from .._shapes import (
    BOOLEAN,
    CLASS,
    INTEGER,
    NATURAL,
    POSITIVE,
    RATIONAL,
    list_of,
    or_else,
    pair,
    record,
)
from .operation import Operation

Rows: TypeAlias = Sequence[Function]
Nodes: TypeAlias = Sequence[tuple[int, Exact]]

_TREE = list_of(pair(NATURAL, RATIONAL))


def _discretise(eta: Exact, values: Sequence[Exact]) -> dict[str, Any]:
    grid = Discretisation.at_scale(eta)
    labels = [grid.label(value) for value in values]
    return {"K": grid.labels, "labels": labels, "midpoints": [grid.midpoint(k) for k in labels]}


def _binary_tree(nodes: Nodes) -> BinaryTree:
    return BinaryTree(Node(point, witness) for point, witness in nodes)


def _shatters(rows: Rows, alpha: Exact, nodes: Nodes) -> bool:
    if rows and (outside := [point for point, _ in nodes if point >= len(rows[0])]):
        raise InputError(f"Point {outside[0]} is outside the domain. Use 0..{len(rows[0]) - 1}.")
    return definitions.shatters(FiniteClass.of(rows), _binary_tree(nodes), alpha)


def _sfat(rows: Rows, alpha: Exact) -> int:
    return dimension.sfat(rows, alpha).lower


def _certificate(rows: Rows, alpha: Exact) -> dict[str, Any] | None:
    if (found := dimension.sfat(rows, alpha).certificate) is None:
        return None
    return {"tree": [(n.point, n.witness) for n in found.tree.nodes], "leaves": found.leaves}


def _check_certificate(given: Any, right: Any, rows: Rows, alpha: Exact) -> None:
    if given is None or right is None:
        if given != right:
            raise InputError("The result must be null for the empty class, and for no other.")
        return
    certificate = ShatteringCertificate(alpha, _binary_tree(given["tree"]), given["leaves"])
    if not certificate.certifies(FiniteClass.of(rows)):
        raise InputError("A leaf is not a member of the class.")
    if certificate.depth != (depth := len(right["tree"]).bit_length()):
        raise InputError(f"The tree has depth {certificate.depth}, and sfat is {depth}.")


OPERATIONS = [
    Operation("sfat", {"class": CLASS, "alpha": RATIONAL}, INTEGER, _sfat),
    Operation(
        "discretise",
        {"eta": RATIONAL, "values": list_of(RATIONAL)},
        record({"K": POSITIVE, "labels": list_of(INTEGER), "midpoints": list_of(RATIONAL)}),
        _discretise,
    ),
    Operation("shatters", {"class": CLASS, "alpha": RATIONAL, "tree": _TREE}, BOOLEAN, _shatters),
    Operation(
        "certificate",
        {"class": CLASS, "alpha": RATIONAL},
        or_else(record({"tree": _TREE, "leaves": list_of(list_of(RATIONAL))}), None),
        _certificate,
        _check_certificate,
    ),
]
