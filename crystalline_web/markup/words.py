"""Text as words: for comparing passages, and for search.

Markup is removed by its shape and not by a parser, so a passage gives the same words in a code block,
a quote or a table as in a paragraph.
"""

import html
import re
import unicodedata
from functools import cache
from typing import Any

_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Bopomofo}\p{Yi}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
_LETTER = r"[\p{L}\p{N}\p{M}]"
_PAIRED = rf"[[{_UNSPACED}\p{{Hangul}}]&&{_LETTER}]"
_PATTERNS = {
    "word": rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*|[{_LETTER}--[{_UNSPACED}]]+",
    "term": rf"({_PAIRED}+)|([{_LETTER}--{_PAIRED}]+(?:\+\+|#)?)",
    "invisible": r"\p{Default_Ignorable_Code_Point}+",
    "accent": r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+",
}
_ASCII_GAPS = bytes(code if chr(code).isalnum() else 32 for code in range(128)) + bytes(range(128, 256))
_ASCII_TERM = re.compile(r"[a-z0-9]+(?:\+\+|#)?")

_INLINE_TAGS = "a|abbr|b|code|del|em|i|ins|kbd|mark|s|small|span|strong|sub|sup|u|wbr"
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_JOINING = re.compile(
    r"\]\((?:[^\s()]|\([^\s()]*\)){0,2000}+(?:\s+\"[^\"\n]*\")?\)"  # a link's destination
    r"|\]\[[^\[\]\n]{0,200}\]|\[\^[^\[\]\s]{1,50}\]"  # a reference, a footnote mark
    rf"|</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|<!--\s*-->"
    r"|[*~`'\u2019\u02bc\[\]]"
)
_PARTING = re.compile(
    r"\n[ \t>]*+(?:\d{1,9}[.)](?=\s)|[-*+] \[[x ]\]|(?:```|~~~)[`~]*[\w+-]*|\[![a-z]+\])"  # line marks
    rf"|<!-- r:\w+ -->|</?[a-z][a-z0-9]*{_ATTRIBUTES}"
)


@cache
def _pattern(name: str) -> Any:
    import regex  # Only text outside ASCII needs it.

    return regex.compile(_PATTERNS[name], regex.V1)


def fold(text: str) -> str:
    """One spelling for every letter case, width and composition, without invisible characters."""
    if text.isascii():
        return text.lower()
    # Line by line, since in most texts few lines need more than lower case.
    return "\n".join([line.lower() if line.isascii() else _fold_line(line) for line in text.split("\n")])


def _fold_line(line: str) -> str:
    visible = _pattern("invisible").sub("", line)
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())


def words(markdown: str) -> list[str]:
    """The words that a reader sees. In scripts without spaces, each character is one."""
    text = "\n" + fold(html.unescape(markdown)).replace("\r", "\n")
    text = _PARTING.sub(lambda found: found[0] if _JOINING.fullmatch(found[0]) else " ", text)
    return _split(_JOINING.sub("", text))


def written_words(text: str) -> list[str]:
    """The words as they stand in the file, those inside markup too: any punctuation parts two words."""
    return _split(fold(text))


def _split(folded: str) -> list[str]:
    spaced = folded.encode(errors="replace").translate(_ASCII_GAPS).decode()
    if spaced.isascii():
        return spaced.split()
    find = _pattern("word").findall
    return [word for piece in spaced.split() for word in ((piece,) if piece.isascii() else find(piece))]


def terms(text: str) -> list[str]:
    """Search terms: words without accents, and for scripts without spaces each character with the next."""
    folded = fold(text)
    if folded.isascii():
        return _ASCII_TERM.findall(folded)
    bare = unicodedata.normalize("NFC", _pattern("accent").sub("", unicodedata.normalize("NFD", folded)))
    found: list[str] = []
    for run, word in _pattern("term").findall(bare):
        found += [word] if word else [run[start : start + 2] for start in range(len(run))]
    return found


def is_paired(term: str) -> bool:
    """Whether the term is of a script that is searched by pairs of characters."""
    return not term.isascii() and bool(_pattern("term").match(term)[1])
