import jsonschema
import pytest

from tests.reports.schemas import schema_of, validate


@pytest.mark.parametrize(
    "name", ["verify", "audit-run", "trace-run", "conform", "witnesses", "pairs"]
)
def test_the_stored_samples_fit_and_their_damaged_copies_do_not(sample, name):
    document = sample(name)
    validate(document)
    for damaged in ({**document, "format": 2}, dict(list(document.items())[:-1])):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(damaged, schema_of(document["kind"]))


def test_every_verdict_fits(audit_document):
    validate(audit_document)
    audit_document["audits"][1]["witness"]["first_hits"] = "many"
    with pytest.raises(jsonschema.ValidationError):
        validate(audit_document)


def test_both_schemas_describe_a_witness_alike():
    assert schema_of("witnesses")["$defs"].items() <= schema_of("audit")["$defs"].items()
