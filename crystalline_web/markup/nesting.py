"""The limits on a text's structure, which keep its HTML quick to make and to show."""

import re

from crystalline_web import limits
from crystalline_web.errors import TooLarge
from crystalline_web.markup import outline

# Browsers, and sanitisers that parse as they do, take time by the square of the tags left open.
HTML_TAGS = 10_000
_OPENING_TAG = re.compile(r"<[a-zA-Z]")


def check(markdown: str) -> None:
    depth = tags = 0
    for event, _ in outline.events(markdown):
        if not isinstance(event, dict):
            continue
        if "Start" in event:
            depth += event["Start"] != "Item"
            if depth > limits.NESTING:
                raise TooLarge(f"the text is nested more than {limits.NESTING} levels deep; flatten it")
        elif "End" in event:
            depth -= event["End"] != "Item"
        elif raw := event.get("Html") or event.get("InlineHtml"):
            tags += len(_OPENING_TAG.findall(raw))
    limits.check("the text", tags, HTML_TAGS, "HTML tags")
