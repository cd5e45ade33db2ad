"""`@name` in a text, outside code and outside addresses."""

import re
from itertools import islice

from crystalline_web.access.facts import Person, Snapshot
from crystalline_web.accounts.models import Account
from crystalline_web.markup import outline

# In one comment or section. Further names stay text.
MOST = 50
NAME = r"[^\W_][\w.@+-]{0,63}"
# Scripts without spaces put a mention right after a word, so only an address's characters rule one out.
_MENTION = re.compile(rf"(?<![A-Za-z0-9.@+/\\=-])(?<![A-Za-z0-9]_)@({NAME})")


def _account(snapshot: Snapshot, written: str) -> Person | None:
    name = Account.normalize_username(written)
    return snapshot.account(name) or snapshot.account(name.rstrip(".@+-_"))


def mentioned(snapshot: Snapshot, text: str) -> list[int]:
    """The accounts named. Whether they may read the text is for delivery to judge."""
    if "@" not in text:
        return []
    code = outline.Code(text)
    names = dict.fromkeys(match[1].lower() for match in _MENTION.finditer(text) if match.start() not in code)
    return sorted({found.id for name in islice(names, MOST) if (found := _account(snapshot, name))})
