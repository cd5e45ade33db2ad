"""The tools that configure this server. An agent may be talked into anything, so each has narrow limits."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from crystalline_web import manifest
from crystalline_web.access.actions import domains, settings
from crystalline_web.access.caller import Caller
from crystalline_web.access.queries import settings as setting_queries
from crystalline_web.access.queries import status
from crystalline_web.errors import Forbidden, Invalid
from crystalline_web.mcp.registry import tool


@tool("changes", idempotent=True, denied_to_runs=True)
def configure(
    caller: Caller,
    set: Annotated[dict[str, str | bool | int] | None, "Keys with their new values."] = None,
    unset: Annotated[list[str] | None, "Keys to return to their defaults."] = None,
    domain: Annotated[str, "Work on this domain's policies instead of the server's settings."] = "",
    connect: Annotated[str, "Always refused: a person connects GitHub at the command line."] = "",
    token: Annotated[str, "Always refused: never pass a secret through a conversation."] = "",
) -> dict[str, Any]:
    """Show or change a domain's policies, or the server's settings. Without `set` and `unset` it shows them.

    With `domain` (changes take a manager): `reflection` and `read_only` on or off, `sharing` proposal or
    direct, `generated_indexes` local or shared. Set `reflection` to on to give a domain pages.
    Without (admins only): you may set `github.poll_secs`, and close the server further. All that opens it,
    names an address or a program, or holds a secret is for a person, with `crystalline config set`.
    """
    if connect or token:
        raise Forbidden("a person connects GitHub, with 'crystalline connect github'; nothing was stored")
    changes = {**dict.fromkeys(unset or []), **(set or {})}
    if not domain:
        settings.set_settings(caller, changes)
        values = {key: row["value"] for key, row in setting_queries.shown(caller).items()}
        return {"settings": values, "github": {"app": caller.refreshed().snapshot.has_app}}
    if changes:
        resolve_name("crystalline_web.engrams.actions.policies:set_policies")(caller, domain, changes)
    found = manifest.load(caller.domain(domain).root)
    return {
        "domain": domain,
        "settings": {key: getattr(found, key) for key in (*manifest.SWITCHES, *manifest.CHOICES)},
    }


@tool("adds", open_world=True, denied_to_runs=True)
def add_domain(
    caller: Caller,
    domain: Annotated[str, "Its name. Unless given, that of the folder or repository."] = "",
    folder: Annotated[str, "An absolute path: a folder with a MANIFEST.md, or a new or empty one."] = "",
    virtual: Annotated[bool, "Keep it in the server's own store. It cannot have pages."] = False,
    repo: Annotated[str, "A GitHub repository, as owner/name."] = "",
    path: Annotated[str, "The domain's folder within the repository."] = "",
    branch: Annotated[str, "The repository's branch; main unless given."] = "",
    private: Annotated[bool, "Only the owner, members and admins read it."] = False,
) -> dict[str, Any]:
    """Register a domain and index it (admins only). With a name alone it gets a new folder.

    Unless `private` is set, every account on this server will read it, so ask the person which they want.
    `folder` works only on the server's own machine, over stdio.
    """
    origin = domains.origin_of(repo, path=path, branch=branch)
    place = Path(folder) if folder else None
    name = domain or (place.name if place else Path(origin.path or origin.repo).name if origin else "")
    if not name:
        raise Invalid("give the domain a name")
    added = domains.add_domain(caller, name, place, virtual=virtual, origin=origin, private=private)
    (row,), problems = status.of_domains(caller.refreshed(), [added])
    return {"domain": name, "root": row["path"], **row, "problems": [one._asdict() for one in problems[:100]]}


@tool("changes", denied_to_runs=True)
def remove_domain(
    caller: Caller,
    domain: str,
    purge: Annotated[bool, "Also erase a virtual domain's engrams, for good."] = False,
) -> dict[str, Any]:
    """Stop serving a domain (admins only). A folder's files are never deleted, and it can be added again."""
    domains.remove_domain(caller, domain, purge=purge)
    return {"domain": domain, "removed": True, "purged": purge}
