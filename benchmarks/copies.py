"""The check for copied text: what it costs, what it catches, and how often it stops other text.

    python -m benchmarks.copies CORPUS [--unrelated FOLDER] [--times 10]

The corpus is the domain that may not be drawn on; --times adds respelled copies of it. FOLDER holds
markdown or text from elsewhere; without it, Python's own help topics stand in. The corpus is also held
against itself, one half against the other, which is the worst case: its pages do repeat each other.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks.library import add_domain, instance, timed, variant

WRITE_BYTES = 10_000
FORMS: dict[str, Callable[[list[str]], str]] = {
    "plain": " ".join,
    "upper case, commas": lambda words: ", ".join(words).upper(),
    "a word a line, quoted, CRLF": lambda words: "".join(f"> {word}\r\n" for word in words),
    "numbered list": lambda words: "\n".join(f"{n}. {word}" for n, word in enumerate(words, 1)),
    "table": lambda words: "| " + " | ".join(words) + " |",
    "emphasis inside words": lambda words: " ".join(f"**{word[0]}**{word[1:]}" for word in words),
    "links": lambda words: " ".join(f"[{word}](https://example.org/x)" for word in words),
    "HTML": lambda words: "<br>".join(f'<span class="a">{word}</span>' for word in words),
    "code block": lambda words: f"```text\n{' '.join(words)}\n```",
    "entities, invisible signs": lambda words: "&nbsp;".join(f"&#{ord(w[0])};\u200b{w[1:]}" for w in words),
    "full width": lambda words: " ".join(words).translate({code: code + 0xFEE0 for code in range(33, 127)}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--unrelated", type=Path)
    parser.add_argument("--times", type=int, default=1)
    given = parser.parse_args()
    with instance(given.corpus) as (home, texts):
        from crystalline_web.engrams import copies

        texts = {path: text for path, text in texts.items() if Path(path).name not in ("index.md", "log.md")}
        halves = [list(texts.items())[start::2] for start in (0, 1)]
        first, second = (add_domain(home, f"half{n}", half)[0].id for n, half in enumerate(halves))
        suspects = [first, second]
        for copy in range(1, given.times):
            more = ((path, variant(text, copy)) for path, text in texts.items())
            suspects.append(add_domain(home, f"copy{copy}", more)[0].id)

        def check(text: str) -> bool:
            return bool(copies.find(text, suspects, []))

        passages = random.Random(1).sample(list(_passages(texts)), 300)
        for name, form in FORMS.items():
            caught = sum(check(f"Before.\n\n{form(words)}\n\nAfter.") for words in passages)
            print(f"caught, {name}: {caught} of {len(passages)}")
        own = [text.rpartition("\n---\n")[2] for _, text in halves[1]]
        stopped = sum(bool(copies.find(text, [first], [])) for text in own)
        print(f"stopped, pages of one half against the other: {stopped} of {len(own)}")
        writes = list(_writes(given.unrelated))
        print(f"stopped, unrelated text of 10 KB: {sum(map(check, writes))} of {len(writes)}")
        timed("10 KB, unrelated", check, writes)
        copied = (f"{text}\n\n{' '.join(words)}" for text, words in zip(writes, passages, strict=False))
        timed("10 KB, with a copied passage", check, copied)


def _passages(texts: dict[str, str]) -> Iterator[list[str]]:
    """Twelve plain words in a row, picked without the product's own idea of a word."""
    for text in texts.values():
        for found in re.finditer(r"(?<= )(?:[A-Za-z]+[,.]? ){12}", text):
            yield re.findall("[A-Za-z]+", found[0])


def _writes(folder: Path | None) -> Iterator[str]:
    paths = sorted([*folder.rglob("*.md"), *folder.rglob("*.txt")]) if folder else []
    text = "\n".join([path.read_text(errors="replace") for path in paths] or topics.values())
    return (text[end - WRITE_BYTES : end] for end in range(WRITE_BYTES, len(text), WRITE_BYTES))


if __name__ == "__main__":
    main()
