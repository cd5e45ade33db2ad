"""Hiding the name and address of a source from the readers of the branch.

The same source always gives the same seal, so that a page which has not changed is not pushed again.
"""

import base64
import binascii
import json
from collections.abc import Callable, Collection
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.utils.crypto import salted_hmac

from crystalline_web import files
from crystalline_web.errors import Refusal
from crystalline_web.markup.frontmatter import Document
from reflection.format import block
from reflection.format.content import SEALED, Section, Source

# Seals come in steps of this size, so that their length says little of the names in them.
_STEP = 128


@lru_cache(maxsize=4096)
def named_domains(head: str, own_domain: str) -> frozenset[str]:
    """The other domains that a page's frontmatter names, in the records of sections that are gone too."""
    records = block.read(Document.parse(head), own_domain).values()
    return frozenset(source.domain for record in records for source in record.sources if source.domain)


def seal(page: bytes, own_domain: str, hidden: Collection[str]) -> bytes:
    def sealed(section: str, source: Source) -> Source:
        if source.domain not in hidden or source.sealed:
            return source
        plain = json.dumps([source.domain, source.engram, source.checksum, section]).encode()
        token = _cipher().encrypt(plain + b" " * (-len(plain) % _STEP), None)
        return Source("", domain=SEALED, sealed="v1." + base64.urlsafe_b64encode(token).decode())

    return _with_sources(page, own_domain, sealed)


def unseal(page: bytes, own_domain: str) -> bytes:
    """A seal of another key stays, and so does a page that cannot be read: the index holds both."""

    def opened(_section: str, source: Source) -> Source:
        try:
            plain = _cipher().decrypt(base64.urlsafe_b64decode(source.sealed.removeprefix("v1.")), None)
        except InvalidTag, binascii.Error, ValueError:
            return source
        domain, engram, checksum, _ = json.loads(plain)
        return Source(engram, checksum, "" if domain == own_domain else domain)

    try:
        return _with_sources(page, own_domain, opened) if b"sealed" in page else page
    except Refusal:
        return page


def _with_sources(page: bytes, own_domain: str, change: Callable[[str, Source], Source]) -> bytes:
    document = Document.parse(files.decode(page))
    records = block.read(document, own_domain)
    sections = [
        Section(key, sources=tuple(change(key, source) for source in record.sources), record=record.rest)
        for key, record in records.items()
    ]
    if all(section.sources == records[section.id].sources for section in sections):
        return page
    return block.with_block(document, block.spelled(sections)).text.encode()


def _cipher() -> AESSIV:
    return AESSIV(salted_hmac("sealed sources", "", algorithm="sha512").digest())
