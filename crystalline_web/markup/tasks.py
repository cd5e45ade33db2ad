"""Ticking the boxes of a task list."""

import pyromark

from crystalline_web.errors import Invalid
from crystalline_web.markup import outline


def with_tick(markdown: str, number: int, done: bool) -> str:
    """The text with its nth box, counted from 1, ticked or cleared."""
    events = pyromark.events_with_range(markdown, options=outline.OPTIONS | pyromark.Options.ENABLE_TASKLISTS)
    ends = [span["end"] for event, span in events if isinstance(event, dict) and "TaskListMarker" in event]
    if not 0 < number <= len(ends):
        raise Invalid(f"the section has no task {number}")
    end = outline.character_at(markdown)(ends[number - 1])
    return f"{markdown[: end - 2]}{'x' if done else ' '}{markdown[end - 1 :]}"
