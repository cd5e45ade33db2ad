"""A listed domain's artifacts, read and understood."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from crystalline_web import files, limits
from crystalline_web.errors import Conflict, Refusal, Unreadable
from provisioning import disk
from provisioning.dialects import prompt, servers
from provisioning.dialects.prompt import Prompt
from provisioning.harnesses.formats import Entry
from provisioning.outcome import Notice, cause
from provisioning.sources import Listing, SourceFile

_BODY_KEYS = {"commands": "prompt", "agents": "developer_instructions"}
_CLOCK_TICK_NS = 20_000_000


class Content(NamedTuple):
    data: bytes
    executable: bool = False


class Artifact(NamedTuple):
    domain: str
    source: str
    name: str
    contents: dict[str, Content]
    prompt: Prompt | None = None
    server: Entry | None = None

    @property
    def kind(self) -> str:
        return self.source.partition("/")[0]


class Shipment:
    """An artifact that cannot be read is reported on the listing, and what it shipped before stays."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.artifacts: list[Artifact] = []
        self.hashes: dict[str, str] = {}
        self.complete = True
        """False after a fault that may pass without the file's stat changing."""
        _let_the_clock_move_on(listing)
        for source, held in listing.artifacts.items():
            if listing.is_unknown(source):
                continue
            try:
                self.artifacts += self._understand(source, {key: self._read(key, held[key]) for key in held})
            except (OSError, Refusal) as error:
                self.complete &= not isinstance(error, OSError | Conflict)
                listing.give_up(source, cause(error))

    def _read(self, key: str, file: SourceFile) -> Content:
        limits.check(key, file.size, limits.ATTACHMENT_BYTES)
        if not (content := disk.read(file.path)):
            raise Conflict(f"{key} changed while it was being read")
        self.hashes[key] = files.sha256(content[0])
        return Content(content[0], file.executable)

    def _understand(self, source: str, contents: dict[str, Content]) -> Iterator[Artifact]:
        kind, _, relative = source.partition("/")
        artifact = Artifact(self.listing.name, source, relative, contents)
        if kind == "skills":
            yield self._skill(artifact)
            return
        stem, suffix = os.path.splitext(relative)
        data = contents[source].data
        if kind == "mcps":
            for name, server in servers.read(stem, data).items():
                yield artifact._replace(name=name, server=server)
            return
        is_toml = suffix.lower() == ".toml"
        read = prompt.read_toml(data, _BODY_KEYS[kind]) if is_toml else prompt.read_markdown(data)
        yield artifact._replace(name=stem.removesuffix(".agent") if kind == "agents" else stem, prompt=read)

    def _skill(self, artifact: Artifact) -> Artifact:
        anchor = f"{artifact.source}/SKILL.md"
        try:
            read = prompt.read_markdown(artifact.contents[anchor].data)
        except Unreadable as error:
            raise error.at("SKILL.md") from None
        if not read.strict or not read.description or read.fields.get("name") != artifact.name:
            text = "some harnesses need valid YAML here, with a `description` and the folder's `name`"
            self.listing.notices.append(Notice(text, "note", artifact.domain, artifact.source))
        contents = {**artifact.contents, anchor: artifact.contents[anchor]._replace(data=read.data)}
        return artifact._replace(contents=contents, prompt=read)


def _let_the_clock_move_on(listing: Listing) -> None:
    """File times are coarse. After this, any further edit gets a later time than the listing holds."""
    now = time.time_ns()
    if any(abs(now - file.mtime_ns) < _CLOCK_TICK_NS for file in listing.files.values()):
        time.sleep(_CLOCK_TICK_NS / 1e9)
