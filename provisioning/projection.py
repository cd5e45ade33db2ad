"""Artifacts as each harness should hold them. Pure: the first domain to ship a name gets it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.errors import Refusal
from provisioning.artifacts import Artifact, Content
from provisioning.dialects import agents, commands, servers
from provisioning.dialects.prompt import Remark, Remarks, Skipped
from provisioning.harnesses.formats import Entry, Harness
from provisioning.outcome import Outcome, cause
from provisioning.plan import Record
from provisioning.receipts import Holder


class Parcel(NamedTuple):
    """One artifact's files for one installation, by their keys on its receipt."""

    holder: Holder
    files: dict[str, tuple[Record, bytes]]


class Registration(NamedTuple):
    record: Record
    entry: Entry


def parcel(holder: Holder, artifact: Artifact, contents: dict[str, Content]) -> Parcel:
    return Parcel(
        holder,
        {
            key: (Record(artifact.domain, artifact.source, files.sha256(data), executable), data)
            for key, (data, executable) in contents.items()
        },
    )


def registration(artifact: Artifact, harness: Harness, remarks: Remarks) -> Registration:
    entry = servers.render(artifact.server or {}, harness.servers, remarks)
    digests = {"sha256": servers.stored_digest(entry), "source_sha256": servers.digest(artifact.server)}
    return Registration(Record(artifact.domain, artifact.source, executable=False, **digests), entry)


class Projection:
    def __init__(self, holders: Sequence[Holder], reserved: Iterable[str], outcome: Outcome) -> None:
        self.parcels: list[Parcel] = []
        self.registrations: dict[Holder, dict[str, Registration]] = {holder: {} for holder in holders}
        self._outcome = outcome
        self._reserved = set(reserved)
        self._claims: dict[tuple[Holder, str], Artifact] = {}

    def add(self, artifact: Artifact) -> None:
        said: dict[Remark, dict[str, None]] = {}
        for holder in self.registrations:
            remarks = Remarks()
            try:
                self._add(artifact, holder, remarks)
            except (Skipped, Refusal) as error:
                remarks.said = [Remark("skipped", f": {cause(error)}")]
            for remark in remarks.said:
                said.setdefault(remark, {})[holder.label] = None
        for (text, ending, level), labels in said.items():
            self._outcome.notice(
                f"{text} for {', '.join(labels)}{ending}", level, artifact.domain, artifact.source
            )

    def _add(self, artifact: Artifact, holder: Holder, remarks: Remarks) -> None:
        harness = holder.target.harness
        if artifact.kind == "mcps":
            wanted = registration(artifact, harness, remarks)
            self._claim(holder, f"mcps/{artifact.name}", artifact)
            self.registrations[holder][artifact.name] = wanted
            return
        name, contents = _render(artifact, harness, remarks)
        self._claim(holder, name, artifact)
        self.parcels.append(parcel(holder, artifact, contents))

    def _claim(self, holder: Holder, name: str, artifact: Artifact) -> None:
        # Letter case does not tell files apart on every disk.
        if name.casefold() in self._reserved:
            raise Skipped("Crystalline's own has that name")
        first = self._claims.setdefault((holder, name.casefold()), artifact)
        if first is not artifact:
            raise Skipped(
                f"`{first.domain}` comes before `{artifact.domain}` and ships {first.source} by that name"
            )


def _render(artifact: Artifact, harness: Harness, remarks: Remarks) -> tuple[str, dict[str, Content]]:
    """The name it takes up in the harness, as `<kind>/<name>`, and its files."""
    kind = namespace = artifact.kind
    if not artifact.prompt:
        return artifact.source, artifact.contents
    if kind == "skills":
        # A skill that only a person may start stays so where that takes a file of its own.
        explicit = artifact.prompt.fields.get("disable-model-invocation") is True and harness.commands
        extra = explicit.extra_files if explicit else {}
        added = {f"{artifact.source}/{relative}": Content(data) for relative, data in extra.items()}
        return artifact.source, added | artifact.contents
    if kind == "commands" and harness.commands:
        name, held = commands.render(artifact.name, artifact.prompt, harness.commands, remarks)
        namespace = "skills" if harness.commands.layout == "skill" else kind
    elif kind == "agents" and harness.agents:
        name, held = agents.render(artifact.name, artifact.prompt, harness.agents, remarks)
    else:
        raise Skipped(f"{harness.title} has no confirmed format for {kind}")
    return f"{namespace}/{name}", {f"{kind}/{relative}": Content(data) for relative, data in held.items()}
