import textwrap

import pytest

from tests.audit_cli.files import audit_table


@pytest.fixture
def project(tmp_path):
    """Write m.py and an audits.toml with one audit for each dict of keys, and return the latter."""

    def write(code, *audits):
        (tmp_path / "m.py").write_text(textwrap.dedent(code))
        path = tmp_path / "audits.toml"
        path.write_text("\n".join(audit_table(**keys) for keys in audits or [{}]))
        return path

    return write
