"""JSON Schemas for vector files and for the protocol, made from the operations' own shapes."""

from typing import Any

from dpspec.conformance._encodings import DEFINITIONS, NATURAL, POSITIVE, record
from dpspec.conformance._operations import DECLARING_OP, LAW_OPERATIONS, OPERATIONS, Operation

VECTORS_SCHEMA = "schemas/vectors.schema.json"

_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_TEXT = {"type": "string"}


def schemas() -> dict[str, dict[str, Any]]:
    """Return each schema by its path among the vectors."""
    return {
        VECTORS_SCHEMA: _vector_file(),
        "schemas/request.schema.json": _request(),
        "schemas/reply.schema.json": _reply(),
    }


def _when(op: str, then: dict[str, Any]) -> dict[str, Any]:
    return {"if": {"properties": {"op": {"const": op}}}, "then": {"properties": then}}


def _valid_vectors(operation: Operation) -> dict[str, Any]:
    shapes = {"args": record(operation.arguments).schema, "result": operation.result.schema}
    return {"vectors": {"items": {"if": {"required": ["result"]}, "then": {"properties": shapes}}}}


def _vector_file() -> dict[str, Any]:
    vector = {
        "type": "object",
        "required": ["id", "catches", "args"],
        "properties": {
            "id": _TEXT,
            "catches": _TEXT,
            "args": {"type": "object"},
            "result": True,
            "reject": {"const": True},
        },
        "oneOf": [{"required": ["result"]}, {"required": ["reject"]}],
        "additionalProperties": False,
    }
    properties = {
        "format": {"const": 1},
        "kind": {"const": "vectors"},
        "version": POSITIVE.schema,
        "schema": _TEXT,
        "op": {"enum": list(OPERATIONS)},
        "comparison": {"enum": ["equal", "check"]},
        "count": NATURAL.schema,
        "mistakes": {"type": "object", "additionalProperties": _TEXT},
        "vectors": {"type": "array", "items": vector},
    }
    return {
        "$schema": _DRAFT,
        "title": "The test vectors of one operation",
        "type": "object",
        "required": list(properties),
        "properties": properties,
        "allOf": [_when(name, _valid_vectors(op)) for name, op in OPERATIONS.items()],
        "$defs": DEFINITIONS,
    }


def _request() -> dict[str, Any]:
    known = OPERATIONS | LAW_OPERATIONS
    arguments = {name: record(op.arguments).schema for name, op in known.items()}
    arguments["draw"] = {
        "required": ["data", "n"],
        "properties": {"data": {"type": "array"}, "n": POSITIVE.schema},
    }
    return {
        "$schema": _DRAFT,
        "title": "A request whose arguments have the right shapes",
        "type": "object",
        "required": ["id", "op", "args"],
        "properties": {
            "id": {"type": "integer"},
            "op": {"enum": [DECLARING_OP, *arguments]},
            "args": {"type": "object"},
        },
        "allOf": [_when(name, {"args": schema}) for name, schema in arguments.items()],
        "$defs": DEFINITIONS,
    }


def _reply() -> dict[str, Any]:
    return {
        "$schema": _DRAFT,
        "title": "A reply",
        "type": "object",
        "required": ["id"],
        "oneOf": [
            {"required": ["result"], "properties": {"error": {"type": "null"}}},
            {"required": ["error"], "properties": {"error": _TEXT, "result": {"type": "null"}}},
        ],
    }
