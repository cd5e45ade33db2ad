"""An edit that met someone else's: what to put back into the editor, and what to show beside it."""

from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.markup.sections import TOP
from reflection import projection
from reflection.format import edits
from reflection.queries import history


class Clash(NamedTuple):
    theirs: str
    mine: str


class Rebased(NamedTuple):
    markdown: str
    clashes: list[Clash]


def rebased(caller: Caller, domain: str, path: str, markdown: str, checksum: str) -> Rebased:
    """The draft with the others' changes taken in, except in the sections that both changed."""
    seen = projection.see(caller, domain, path)
    if (base := history.sections_at(seen, checksum)) is None:
        view = seen.view()
        return Rebased(markdown, [Clash(view.front + view.body, markdown)])
    mine = edits.whole(markdown, base, seen.content.by_id, caller.name)
    was, ours, now = (
        {one.id: one.trace.key for one in each} for each in (base, mine, seen.sections.values())
    )
    both = [key for key in ours | now if len({was.get(key), ours.get(key), now.get(key)}) == 3]
    # With their text as the base of those sections, the merge keeps mine.
    conceded = [seen.sections.get(one.id) if one.id in both else one for one in base]
    conceded += [seen.sections[key] for key in both if key not in was]
    parts = edits.merged(list(filter(None, conceded)), mine, list(seen.sections.values()))
    texts = [one.front + one.marked.rstrip("\n") for one in parts if not (one.id == TOP and one.empty)]
    written = {one.id: one.all_text for one in mine}
    clashes = [Clash(seen.sections[key].all_text if key in now else "", written.get(key, "")) for key in both]
    return Rebased("\n\n".join(texts) + "\n", clashes)
