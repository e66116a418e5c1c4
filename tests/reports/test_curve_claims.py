import jsonschema
import pytest

from dpspec._pages._html import page
from dpspec._pages._junit import junit
from tests.reports.schemas import validate


def test_the_stored_report_of_a_curve_fits_the_schema_and_is_shown(sample):
    document = {"format": 1, "kind": "audit", "audits": [sample("report-curve")]}
    validate(document)
    assert all("epsilon = 0.5 at delta = 0.1" in write(document) for write in (page, junit))
    document["audits"][0]["claim"]["curve"] = [[1]]
    with pytest.raises(jsonschema.ValidationError):
        validate(document)
