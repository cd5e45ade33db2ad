import io
import json
from typing import NamedTuple

import pytest

from crystalline_web.cli.root import run


class Printed(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(db, capsys, monkeypatch):
    """One command line, in this process."""

    def call(line, *more, stdin=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        capsys.readouterr()
        code = run([*line.split(), *map(str, more)])
        return Printed(code, *capsys.readouterr())

    return call
