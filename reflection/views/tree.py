"""A domain's pages as folders, for the sidebar and the domain's own screen."""

from dataclasses import dataclass, field
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.middleware import Request
from crystalline_web.fluid import addresses
from reflection import folder
from reflection.format import paths
from reflection.queries import pages

# Past this many, the sidebar has only the pages beside the one that is open.
_IN_SIDEBAR = 150


@dataclass
class Folder:
    name: str
    path: str
    folders: dict[str, Folder] = field(default_factory=dict)
    # Each page's title and URL.
    pages: list[tuple[str, str]] = field(default_factory=list)


def sidebar_tree(request: Request, domain: DomainFacts) -> SafeString | None:
    if not folder.is_served(domain):
        return None
    here = request.resolver_match.kwargs.get("page", "") if request.resolver_match else ""
    inside = here.rpartition("/")[0]
    listed = pages.titles(request.caller, domain)
    total = len(listed)
    if total > _IN_SIDEBAR:
        listed = [one for one in listed if one[0].rpartition("/")[0] == inside]
        at = next((at for at, one in enumerate(listed) if one[0] == here), 0)
        listed = listed[at // _IN_SIDEBAR * _IN_SIDEBAR :][:_IN_SIDEBAR]
    link = f'href="{addresses.page(domain.name, here)}"'
    tree = _tree(domain.name, tuple(listed), f"{inside}/", total)
    return mark_safe(tree.replace(link, f'{link} aria-current="page"', 1) if here else tree)


@lru_cache(maxsize=512)
def _tree(domain: str, listed: tuple[tuple[str, str], ...], inside: str, total: int) -> str:
    top = Folder("", "")
    for path, title in sorted(listed, key=lambda one: (paths.is_pact(one[0]), one[1].casefold())):
        holder = top
        for name in path.split("/")[:-1]:
            holder = holder.folders.setdefault(name, Folder(name, f"{holder.path}{name}/"))
        holder.pages.append((title, addresses.page(domain, path)))
    opened = {inside[: at + 1] for at, character in enumerate(inside) if character == "/"}
    context = {"folder": top, "opened": opened, "domain": domain, "total": total * (total > len(listed))}
    return render_to_string("reflection/tree.html", context).strip()
