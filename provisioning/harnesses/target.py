"""One installation of a harness, and where its files lie."""

import os
from pathlib import Path
from typing import NamedTuple

from provisioning.harnesses.formats import Harness
from provisioning.harnesses.known import HARNESSES


class Target(NamedTuple):
    """Receipts keep `moved_to`, so a server or another harness's hook finds the same folders."""

    id: str
    moved_to: str | None = None
    project: str | None = None

    @classmethod
    def here(cls, harness_id: str, project: Path | None = None) -> Target:
        """The installation that the harness itself would use in this environment."""
        moved = os.environ.get(HARNESSES[harness_id].variable or "")
        return cls(
            harness_id,
            os.path.abspath(os.path.expanduser(moved)) if moved else None,
            os.path.realpath(project) if project else None,
        )

    @property
    def harness(self) -> Harness:
        return HARNESSES[self.id]

    @property
    def for_user(self) -> Target:
        return self._replace(project=None)

    @property
    def _home(self) -> Path:
        moved = self.moved_to if self.harness.variable_is_home else None
        return Path(self.project or moved or os.path.expanduser("~"))

    @property
    def root(self) -> Path:
        if self.project:
            return self._home / (self.harness.project_root or self.harness.root)
        if self.moved_to and not self.harness.variable_is_home:
            return Path(self.moved_to)
        return self._home / self.harness.root

    @property
    def servers_file(self) -> Path:
        servers = self.harness.servers
        if self.project:
            return self._home / servers.project_file
        return (self._home if servers.file_in_home and not self.moved_to else self.root) / servers.file

    @property
    def hook_file(self) -> Path:
        return self.root / self.harness.hook.file

    def folder(self, kind: str) -> Path:
        if kind == "skills" and self.harness.shared_skills:
            return self._home / ".agents" / "skills"
        if kind == "commands" and self.harness.commands:
            return self.root / self.harness.commands.folder
        return self.root / kind

    def environment(self) -> dict[str, str]:
        """What to start the harness's program with, so that it works on this installation."""
        variable = self.harness.variable or ""
        inherited = {name: value for name, value in os.environ.items() if name != variable}
        return {**inherited, variable: self.moved_to} if self.moved_to else inherited
