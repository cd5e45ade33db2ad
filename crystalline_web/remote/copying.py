"""Keeping this machine's own knowledge off the server's pages. The server cannot see what was copied."""

from collections.abc import Callable, Mapping
from typing import Any

from crystalline_web import limits
from crystalline_web.access.caller import Caller
from crystalline_web.engrams import copies
from crystalline_web.errors import CopiedText, Refusal
from crystalline_web.remote.sides import Sides

Ask = Callable[[str, Mapping[str, Any]], Any]


def check(caller: Caller, sides: Sides, write: Mapping[str, Any], ask: Ask) -> None:
    text = write.get("markdown") or write.get("content") or ""
    limits.check("the page", len(text.encode()), limits.DOCUMENT_BYTES)
    own = {one.id: one.name for one in caller.engram_domains if one.name not in sides.there}
    shared = [one.id for one in caller.engram_domains if one.name in sides.there]
    if not copies.find(text, own, shared):
        return
    for copy in copies.find(text, own, shared, _page(write, ask)):
        if not _stands_there(copy.passage, write["domain"], ask):
            raise CopiedText(
                f"this text repeats {copy.title!r} in {own[copy.domain_id]}, which only this machine has, "
                f"and the page is on {sides.server.url}; leave out every sentence drawn from it"
            )


def _page(write: Mapping[str, Any], ask: Ask) -> str:
    try:
        return str(ask("read_reflection", {"domain": write["domain"], "path": write["path"]})["markdown"])
    except Refusal as refusal:
        if refusal.status != 404:
            raise
        return ""


def _stands_there(passage: str, domain: str, ask: Ask) -> bool:
    phrase = '"' + passage.replace('"', " ") + '"'
    if len(phrase) > limits.QUERY_CHARACTERS:
        return False
    try:
        found = ask("search_engrams", {"query": phrase, "domains": [domain], "search_type": "text"})
    except Refusal:
        return False
    return bool(found["total"])
