"""Edits of a harness's own settings files that keep every other byte."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crystalline_web import files, limits
from crystalline_web.errors import Unreadable

# Claude Code keeps its history of projects in the file that lists its servers.
_LIMIT = 256 * limits.MIB


class SettingsFile:
    """The file as it was read. A symlink into a dotfiles checkout is written through and stays a link."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._real = Path(os.path.realpath(path))
        self._seen = files.read(self._real, _LIMIT)
        with self.naming_errors():
            text = files.decode(self._seen or b"")
        self._bom = "\ufeff" * text.startswith("\ufeff")
        self.text = text.removeprefix("\ufeff")

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise error.at(self.path) from None

    def save(self, text: str) -> None:
        """Write, unless nothing changed. Refused if someone else wrote since the file was read."""
        if text != self.text:
            files.replace(self._real, (self._bom + text).encode(), seen=self._seen)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
