"""The tools for team domains."""

from typing import Annotated, Any, Literal

from crystalline_web.access.caller import Caller
from crystalline_web.github import queries
from crystalline_web.github.actions import local, pull, share
from crystalline_web.mcp.registry import tool

_AnyDomain = Annotated[str, "A team domain; all of them unless given."]


@tool("reads")
def origin_status(
    caller: Caller,
    domain: _AnyDomain = "",
    path: Annotated[str, "With `domain`: give this changed or conflicting file, here and on GitHub."] = "",
) -> dict[str, Any]:
    """How team domains stand to GitHub as of the last pull: changes, open pull requests and conflicts.

    A change whose `proposal` is null has not been shared; offer the person `share_changes`. For a conflict,
    call again with its `path` to read `mine` and `theirs`, then use `resolve_conflict`.
    """
    return queries.both_sides(caller, domain, path) if path else queries.origin_status(caller, domain)


@tool("changes", idempotent=True, open_world=True, denied_to_runs=True)
def update_domain(caller: Caller, domain: _AnyDomain = "") -> dict[str, Any]:
    """Pull team domains from GitHub now. This also happens by itself every few minutes.

    A local change is never overwritten: changes to different lines are merged, and the rest become conflicts.
    """
    return pull.update(caller, domain)


@tool("adds", open_world=True, denied_to_runs=True)
def share_changes(
    caller: Caller,
    domain: str,
    title: Annotated[str, "One line on what changed, for the reviewers."] = "",
    description: Annotated[str, "Why, in markdown."] = "",
    proposal: Annotated[int | None, "Add to this open pull request instead of opening one."] = None,
    files: Annotated[list[str] | None, "Only these paths, as `origin_status` lists them."] = None,
) -> dict[str, Any]:
    """Send a team domain's changed engrams and attachments to GitHub as a pull request.

    Everyone who reads the repository will see them, so ask the person first. Pages and Provisioning folders
    are never sent. `outcome` is proposed, updated, pushed (with `sharing: direct`) or nothing_to_share.
    """
    return share.share_changes(
        caller, domain, title=title, description=description, proposal=proposal, files=files or ()
    )


@tool("changes", open_world=True, denied_to_runs=True)
def withdraw_proposal(
    caller: Caller,
    domain: str,
    proposal: Annotated[int | None, "Its number; not needed when only one is open."] = None,
    revert: Annotated[bool, "Also discard the proposed changes here."] = False,
) -> dict[str, Any]:
    """Close a pull request that `share_changes` opened. Its changes stay here unless `revert` is set."""
    return share.withdraw_proposal(caller, domain, proposal, revert=revert)


@tool("changes", denied_to_runs=True)
def resolve_conflict(
    caller: Caller,
    domain: str,
    path: str,
    resolution: Literal["mine", "theirs", "merged"],
    content: Annotated[str | None, "With `merged`: the whole file, frontmatter included."] = None,
) -> dict[str, Any]:
    """Settle a file that changed both here and on GitHub. Read both sides with `origin_status` first.

    `theirs` gives up the local change. `mine` and `merged` leave a change to send with `share_changes`.
    """
    return local.resolve_conflict(caller, domain, path, resolution, content)


@tool("changes", denied_to_runs=True)
def discard_changes(
    caller: Caller, domain: str, paths: Annotated[list[str], "As `origin_status` lists them."]
) -> dict[str, Any]:
    """Put files back as GitHub has them; one that it never had is deleted. This cannot be undone."""
    return local.discard_changes(caller, domain, paths)
