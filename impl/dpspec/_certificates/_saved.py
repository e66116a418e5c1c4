"""Saved certificates. Reading and checking one uses the definitions alone, and no solver."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any, Literal

import attrs

from dpspec._files._documents import check_format, read_json
from dpspec._files._numbers import number_json
from dpspec._files._structure import errors_at, structure
from dpspec._files._text import StrPath, write_atomically
from dpspec.definitions import BinaryTree, FiniteClass, InputError, Node, ShatteringCertificate
from dpspec.definitions._classes import Function
from dpspec.definitions._numbers import Exact, exact
from dpspec.definitions._shattering import scale


@attrs.frozen(kw_only=True)
class SavedCertificate:
    """A tree and its leaves as a file holds them: well formed, but with no margin checked yet."""

    dimension: Literal["sfat", "fat", "littlestone"]
    alpha: Fraction
    tree: BinaryTree
    leaves: tuple[Function, ...]
    point_names: tuple[str, ...] | None = None
    leaf_names: tuple[str, ...] | None = None

    def __attrs_post_init__(self) -> None:
        scale(self.alpha)
        count, lengths = 2**self.tree.depth, set(map(len, self.leaves))
        if len(self.leaves) != count or len(lengths) != 1 or 0 in lengths:
            raise InputError(
                f"a tree of depth {self.tree.depth} has {len(self.leaves)} leaves. "
                f"Give it {count} rows of one length."
            )
        points = lengths.pop()
        if (point := max((node.point for node in self.tree.nodes), default=0)) >= points:
            raise InputError(f"a node asks about point {point}. Use a point in 0..{points - 1}.")
        for names, wanted in ((self.point_names, points), (self.leaf_names, count)):
            if names is not None and len(names) != wanted:
                raise InputError(f"a list has {len(names)} names. Give {wanted}, or leave it out.")

    def checked(self) -> ShatteringCertificate:
        """Return the spec's certificate, or raise an InputError that says what is wrong."""
        certificate = ShatteringCertificate(self.alpha, self.tree, self.leaves)
        if self.dimension == "fat":
            for level in range(self.tree.depth):
                if len(set(self.tree.nodes[2**level - 1 : 2 ** (level + 1) - 1])) > 1:
                    raise InputError(f"Level {level} has different nodes; fat allows only one.")
        if self.dimension == "littlestone" and len({v for h in self.leaves for v in h}) > 2:
            raise InputError("The leaves take over two values; Littlestone dimension allows two.")
        return certificate

    def flaw(self, hypotheses: FiniteClass | None) -> str | None:
        """Return why the certificate fails, for `hypotheses` if given, or None if it holds."""
        try:
            certificate = self.checked()
        except InputError as error:
            return str(error)
        if hypotheses is None or certificate.certifies(hypotheses):
            return None
        if hypotheses.points != (points := len(self.leaves[0])):
            return f"The leaves have {points} points, and the class has {hypotheses.points}."
        members = set(hypotheses)
        leaf = next(index for index, h in enumerate(self.leaves) if h not in members)
        return f"Leaf {leaf} is not a row of the class."


@attrs.frozen
class _StoredNode:
    point: int
    witness: Fraction


@attrs.frozen(kw_only=True)
class _CertificateFile:
    format: int
    kind: Literal["certificate"]
    dimension: Literal["sfat", "fat", "littlestone"]
    alpha: Fraction
    depth: int
    nodes: list[_StoredNode]
    leaves: list[list[Any]]
    point_names: list[str] | None = None
    leaf_names: list[str] | None = None


def read_certificate(path: StrPath) -> SavedCertificate:
    """Return the certificate saved in a file."""
    raw = read_json(path)
    check_format(raw, path, "certificate")
    if "nodes" not in raw and "leaves" not in raw:
        raise InputError(f"{path} holds no tree. Pass a file from `dpspec sfat --certificate`.")
    document = structure(raw, _CertificateFile, path)
    read_text = cache(exact)

    def value(cell: object) -> Exact:
        return read_text(cell) if isinstance(cell, str) else exact(cell)

    with errors_at(path):
        tree = BinaryTree(Node(node.point, node.witness) for node in document.nodes)
        if tree.depth != document.depth:
            raise InputError(
                f"the depth is {document.depth}, but the nodes make {tree.depth} levels."
            )
        return SavedCertificate(
            dimension=document.dimension,
            alpha=document.alpha,
            tree=tree,
            leaves=tuple(tuple(map(value, leaf)) for leaf in document.leaves),
            point_names=None if document.point_names is None else tuple(document.point_names),
            leaf_names=None if document.leaf_names is None else tuple(document.leaf_names),
        )


def write_certificate(path: StrPath, saved: SavedCertificate) -> None:
    """Write the certificate atomically, with one node or leaf to a line."""
    write_atomically(path, _pieces(saved))


def _pieces(saved: SavedCertificate) -> Iterator[str]:
    fields = {
        "format": 1,
        "kind": "certificate",
        "dimension": saved.dimension,
        "alpha": number_json(saved.alpha),
        "depth": saved.tree.depth,
        "point_names": saved.point_names,
        "leaf_names": saved.leaf_names,
    }
    yield "{\n"
    for key, value in fields.items():
        if value is not None:
            yield f'  "{key}": {json.dumps(value)},\n'
    nodes = ({"point": n.point, "witness": number_json(n.witness)} for n in saved.tree.nodes)
    leaves = (list(map(number_json, leaf)) for leaf in saved.leaves)
    for key, items, end in (("nodes", nodes, ","), ("leaves", leaves, "")):
        yield f'  "{key}": ['
        yield ",".join(f"\n    {json.dumps(item)}" for item in items)
        yield f"\n  ]{end}\n"
    yield "}\n"
