"""What the database matches: a text's stems, and marked copies of those that weigh more in it."""

import threading
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

import Stemmer  # type: ignore[import-not-found]

from crystalline_web.markup import words

# No term holds an underscore, so a marked token is never a word.
TITLE, STRONG, REPEATED, SCOPE = "t_", "s_", "r_", "d_"
_STRONG_COUNT = 6
_LONGEST = 64


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)


_local = _PerThread()


def stems(text: str) -> list[str]:
    terms = words.terms(text)
    distinct = list(set(terms))
    stemmed = _local.stemmer.stemWords([term[:_LONGEST] for term in distinct])
    return list(map(dict(zip(distinct, stemmed, strict=True)).__getitem__, terms))


def sequence(terms: Iterable[str]) -> str:
    """Terms as one text, in which a word or phrase is found by its own `sequence`."""
    return f" {' '.join(terms)} "


def label(text: str) -> str:
    return "l_" + blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def scope(number: int) -> str:
    return f"{SCOPE}{number}"


def whole_title(terms: list[str]) -> str:
    return label(sequence(terms))


def of_text(title: list[str], keywords: list[str], body: list[str]) -> list[str]:
    counts = Counter(body)
    in_title = _with_single_characters(title)
    strong = in_title | _with_single_characters(keywords)
    strong.update(term for term, count in counts.items() if count >= _STRONG_COUNT)
    repeated = strong.union(term for term, count in counts.items() if count > 1)
    return [
        *_with_single_characters(counts) | strong,
        *(TITLE + term for term in in_title),
        *(STRONG + term for term in strong),
        *(REPEATED + term for term in repeated),
        whole_title(title),
    ]


def _with_single_characters(terms: Iterable[str]) -> set[str]:
    """A word of one character must be found too, in scripts that are indexed by pairs."""
    found = set(terms)
    found.update([term[0] for term in found if not term.isascii() and words.is_paired(term)])
    return found
