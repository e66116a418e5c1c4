import json
from importlib import resources

import jsonschema


def schema_of(kind):
    file = resources.files("dpspec._reports") / "schemas" / f"{kind}-1.schema.json"
    return json.loads(file.read_text("utf-8"))


def _closed(part):
    if not isinstance(part, dict):
        return [_closed(each) for each in part] if isinstance(part, list) else part
    closing = {"additionalProperties": False} if "properties" in part else {}
    return {key: _closed(value) for key, value in part.items()} | closing


def validate(document):
    """Check a document against its schema, which must also describe every key of it."""
    jsonschema.validate(document, _closed(schema_of(document["kind"])))
    traces = document.get("traces", [])
    if document["kind"] == "audit" and traces:
        validate({"format": 1, "kind": "trace", "traces": traces})
    elif audits := [each["confirmation"] for each in traces if each["confirmation"]]:
        validate({"format": 1, "kind": "audit", "audits": audits})
