"""What a reconcile must do: a pure function of what is wanted, what is on the receipt and what is there."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

_EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

WRITES = frozenset({"installed", "updated", "updated_backup"})
RETIRES = frozenset({"removed", "retired_backup"})
BACKS_UP = frozenset({"updated_backup", "retired_backup"})
QUIET = frozenset({"current", "edited", "forgotten"})
"""Nothing to do: as shipped; edited while its source stood still; neither wanted nor there any more."""


class Record(NamedTuple):
    """A file or server entry as it is shipped."""

    domain: str
    source: str
    """The artifact it comes from, such as `skills/review-writing`."""
    sha256: str
    executable: bool = False
    source_sha256: str = ""


class Found(NamedTuple):
    """What stands in a place. Without a hash it is no regular file, or lies behind a symlink."""

    sha256: str | None
    executable: bool = False


class Step[Key: Hashable](NamedTuple):
    status: str
    place: Key
    record: Record
    found: Found | None

    @property
    def owns(self) -> bool:
        """Whether the place is on the receipt afterwards."""
        return self.status not in ("foreign_kept", "forgotten") and self.status not in RETIRES


def plan[Key: Hashable](
    wanted: Mapping[Key, Record],
    owned: Mapping[Key, Record],
    found: Mapping[Key, Found],
    anchor: Callable[[Key], Key] = lambda place: place,
) -> list[Step[Key]]:
    """One step per place, retirements first.

    `anchor` gives the file that makes a folder a skill. Where that is somebody else's, so is the folder.
    It is written last and retired first, so a harness never loads half a skill.
    """
    leaving = [place for place in owned if place not in wanted]
    leaving.sort(key=lambda place: anchor(place) != place)
    steps = [Step(_retire(owned[p], found.get(p)), p, owned[p], found.get(p)) for p in leaving]
    statuses = {place: _bring(record, owned.get(place), found.get(place)) for place, record in wanted.items()}
    for place in sorted(wanted, key=lambda place: anchor(place) == place):
        foreign_folder = statuses.get(anchor(place)) == "foreign_kept" and place not in owned
        status = "foreign_kept" if foreign_folder else statuses[place]
        steps.append(Step(status, place, wanted[place], found.get(place)))
    return steps


def _retire(owned: Record, found: Found | None) -> str:
    if found is None or found.sha256 is None:
        return "forgotten"
    return "removed" if found.sha256 == owned.sha256 else "retired_backup"


def _bring(wanted: Record, owned: Record | None, found: Found | None) -> str:
    if found is None:
        return "installed"
    if owned is None or found.sha256 is None:
        return "adopted" if found.sha256 == wanted.sha256 else "foreign_kept"
    mode_changed = wanted.executable not in (owned.executable, found.executable)
    if found.sha256 == wanted.sha256:
        return "updated" if mode_changed else "current"
    # A power cut can leave a new file empty, and an empty file has no byte to lose.
    if found.sha256 in (owned.sha256, _EMPTY):
        return "updated"
    return "edited" if wanted.sha256 == owned.sha256 and not mode_changed else "updated_backup"
