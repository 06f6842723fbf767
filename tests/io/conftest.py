import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, without its indent, to a file."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write
