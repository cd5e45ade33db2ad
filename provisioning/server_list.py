"""The MCP servers that one installation of a harness has."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from crystalline_web import files
from crystalline_web.errors import Unavailable
from provisioning.dialects.servers import stored_digest
from provisioning.disk import free_backup_name
from provisioning.harnesses.formats import Entry
from provisioning.harnesses.target import Target
from provisioning.settings_files import SettingsFile, jsonc, toml

_SECONDS = 60


class NameTaken(Unavailable):
    """The harness knows the name from somewhere that its file does not show."""


class ServerList:
    """Reading goes by the file and starts no program. Every write is checked by reading the file again."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.path = target.servers_file
        self._form = target.harness.servers
        self._is_toml = self.path.suffix == ".toml"
        self._read()

    def _read(self) -> None:
        self._file = SettingsFile(self.path)
        text, table = self._file.text, self._form.table
        with self._file.naming_errors():
            self.entries: dict[str, Entry] = (
                toml.get(text, table) if self._is_toml else jsonc.get(text, [table], dict)
            )

    def put(self, name: str, entry: Entry) -> None:
        self._read()
        if (arguments := self._form.add and self._form.add(name, entry)) and (program := self._program()):
            if name in self.entries:
                self._run(program, [*self._form.remove, name])
            self._run(program, arguments)
        if name in self.entries and stored_digest(self.entries[name]) == stored_digest(entry):
            return
        text, table = self._file.text, self._form.table
        with self._file.naming_errors():
            after = (
                toml.put(text, table, name, entry) if self._is_toml else jsonc.put(text, [table], name, entry)
            )
        self._save(after)

    def remove(self, name: str) -> None:
        self._read()
        if self._form.add and (program := self._program()):
            self._run(program, [*self._form.remove, name])
        if name not in self.entries:
            return None
        text, table = self._file.text, self._form.table
        if self._is_toml:
            with self._file.naming_errors():
                return self._save(toml.remove(text, table, name))
        while name in jsonc.get(text, [table], dict):
            text = jsonc.remove(text, [table, name])
        # A file that only lists servers is invalid to some harnesses without its one member.
        return self._save(
            text if self._form.lists_only_servers or self.target.project else jsonc.prune(text, [table])
        )

    def back_up(self, name: str) -> str:
        """Keep a hand-edited entry beside the file. It may hold a token, so only its owner can read it."""
        backup = free_backup_name(Path(f"{self.path}.{name}"))
        data = json.dumps({self._form.table: {name: self.entries[name]}}, indent=2, default=str) + "\n"
        files.write(backup, data.encode(), mode=0o600)
        return str(backup)

    def _save(self, text: str) -> None:
        new = not self.path.exists()
        self._file.save(text)
        if new and not self.target.project:
            os.chmod(self.path, 0o600)
        self._read()

    def _program(self) -> str | None:
        """The harness's own program, unless its rewrite of the file could cost a comment."""
        if self.target.project or (toml if self._is_toml else jsonc).has_comments(self._file.text):
            return None
        return shutil.which(self.target.harness.program)

    def _run(self, program: str, arguments: list[str]) -> None:
        said = f"`{self.target.harness.program} {' '.join(arguments[:2])}`"
        self.target.root.mkdir(parents=True, exist_ok=True)
        try:
            done = subprocess.run(
                [program, *arguments],
                env=self.target.environment(),
                cwd=self.target.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{said} did not end within {_SECONDS} seconds") from None
        finally:
            self._read()
        if done.returncode:
            answer = " ".join((done.stderr or done.stdout).split())[-300:]
            failure = NameTaken if "already exists" in answer else Unavailable
            raise failure(f"{said} ended with {done.returncode}: {answer}")
