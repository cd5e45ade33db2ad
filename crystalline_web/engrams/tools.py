"""The knowledge tools. Their docstrings are what a model reads."""

import base64 as b64
from typing import Annotated, Any

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import edits, layout
from crystalline_web.engrams.actions import attachments as attaching
from crystalline_web.engrams.actions import moving, writing
from crystalline_web.engrams.queries import attachments, finding, graph, listing, reading, validation
from crystalline_web.errors import NotFound
from crystalline_web.markup.links import parse_address
from crystalline_web.mcp import wording
from crystalline_web.mcp.registry import Content, resource, tool

Answer = dict[str, Any]
Domain = Annotated[str, "The domain's name."]
Domains = Annotated[list[str] | None, "Only these domains. By default, all that you may read."]
Identifier = Annotated[str, "A permalink, a title, or a crystalline:// address."]
Checksum = Annotated[str | None, "The checksum from your last read. If it changed since, nothing is written."]


@tool("reads")
def search_engrams(
    caller: Caller,
    query: Annotated[str, 'Words in any language; "quotes" ask for a phrase. Empty lists by filters.'] = "",
    domains: Domains = None,
    type: str | None = None,
    tags: Annotated[list[str] | None, "A hit has all of these."] = None,
    status: str | None = None,
    metadata_filters: Annotated[
        dict[str, Any] | None,
        'On frontmatter: {"owner": "chair", "salience": {"$gte": 7}}. '
        "Operators: $eq $ne $in $gt $gte $lt $lte $between $exists.",
    ] = None,
    after: Annotated[str | None, "Recorded on or after a date (2026-05-02), or within a span (30d)."] = None,
    search_type: Annotated[
        finding.SearchType,
        "text needs every word. hybrid falls back on most of them, and so does semantic: there are no "
        "embeddings. title and permalink match parts of those, and permalink takes a * glob.",
    ] = "hybrid",
    min_similarity: Annotated[float | None, "Has no effect, as there are no embeddings."] = None,
    limit: int = 10,
    page: int = 1,
) -> Answer:
    """Search the team's knowledge. Do this before you answer from memory, and before you write a new engram.

    A few telling words work best. Hits come best first, with a snippet; call read_engram for the whole text.
    `mode` is "partial" when no engram had every word. Retired engrams rank lower, so check `status`.
    """
    return finding.search(
        caller,
        query,
        domains=domains,
        type=type,
        tags=tags or (),
        status=status,
        metadata_filters=metadata_filters,
        after=after,
        search_type=search_type,
        limit=limit,
        page=page,
    )


@tool("reads")
def read_engram(
    caller: Caller,
    identifier: Identifier,
    domain: Annotated[str | None, "Needed only if several domains have an engram of that name."] = None,
) -> Answer:
    """Read one engram: its whole file, its observations, where it links and what links to it.

    Keep `checksum`, and pass it as `expected_checksum` when you change the engram.
    """
    return {key: value for key, value in reading.read(caller, identifier, domain).items() if key != "body"}


@tool("changes", denied_to_runs={"overwrite": True})
def write_engram(
    caller: Caller,
    domain: Domain,
    title: str,
    content: Annotated[str, "Markdown. The frontmatter is made for you."],
    folder: Annotated[str, "Where it goes in the domain, such as bread/rye."] = "",
    type: Annotated[str | None, "Such as guide, decision or runbook. By default, engram."] = None,
    tags: Annotated[list[str] | str | None, "Reuse the ones that `vocabulary` lists."] = None,
    status: Annotated[str | None, "By default, stable."] = None,
    metadata: Annotated[
        dict[str, Any] | None, "More frontmatter, such as description or stale_after."
    ] = None,
    overwrite: Annotated[bool, "Replace the text of an engram that already has this permalink."] = False,
    model: Annotated[str | None, "Your model's name, to record who wrote it."] = None,
    expected_checksum: Checksum = None,
) -> Answer:
    """Keep something worth knowing later as a new engram, on one topic. It is searchable on return.

    Search first, and use edit_engram if the topic has an engram. State facts as `- [category] text #tag` and
    links as `- relates_to [[Title]]` or `[[domain:Title]]`. Everyone who reads the domain can read it.
    """
    return writing.write(
        caller,
        domain,
        title,
        content,
        folder=folder,
        type=type,
        tags=tags,
        status=status,
        metadata=metadata,
        overwrite=overwrite,
        model=model,
        expected_checksum=expected_checksum,
    )


@tool("changes")
def edit_engram(
    caller: Caller,
    identifier: Identifier,
    domain: Domain,
    operation: edits.Operation,
    content: Annotated[str | None, "The new text, for every operation but set_frontmatter."] = None,
    section: Annotated[str | None, "A heading: 'Setup', '## Setup' or 'Setup > Linux'."] = None,
    find_text: Annotated[str | None, "For find_replace: exact text, below the frontmatter."] = None,
    expected_replacements: Annotated[int | None, "How often find_text must occur. By default, once."] = None,
    include_subsections: Annotated[bool, "Whether replace_section replaces those too."] = False,
    key: Annotated[str | None, "For set_frontmatter. With neither value nor values, it is removed."] = None,
    value: str | bool | int | float | dict[str, Any] | list[Any] | None = None,
    values: Annotated[list[Any] | None, "A list as the key's value, as for tags."] = None,
    expected_checksum: Checksum = None,
) -> Answer:
    """Change part of an engram and leave the rest as it is.

    To retire one that no longer holds, set its `status` to deprecated, superseded or archived.
    """
    given = value if values is None else values
    edit = edits.Edit(
        operation, content, section, find_text, expected_replacements, include_subsections, key, given
    )
    return writing.edit(caller, domain, identifier, edit, expected_checksum)


@tool("changes", denied_to_runs=True)
def move_engram(
    caller: Caller,
    identifier: Identifier,
    domain: Domain,
    destination: Annotated[str, "The new path, such as bread/rye.md, or a folder with a final slash."],
    destination_domain: Annotated[str | None, "Its readers will read the engram and its attachments."] = None,
    permalink: Annotated[str | None, "By default it follows the path, unless it was chosen by hand."] = None,
    update_links: bool = True,
) -> Answer:
    """Move or rename an engram. Links to it and the sources of Reflection pages follow."""
    return moving.move(
        caller,
        domain,
        identifier,
        destination,
        destination_domain=destination_domain,
        permalink=permalink,
        update_links=update_links,
    )


@tool("changes", denied_to_runs=True)
def delete_engram(
    caller: Caller,
    identifier: Annotated[str, "A permalink, a title, an address, or an attachment's assets/ path."],
    domain: Domain,
    expected_checksum: Checksum = None,
) -> Answer:
    """Delete an engram or an attachment for good. If it was once true, retire it with edit_engram instead."""
    named = parse_address(identifier)
    path = named.permalink if named and named.domain == domain else identifier
    if layout.is_below(path.rpartition("/")[0], layout.ASSETS):
        return attaching.delete(caller, domain, path, expected_checksum)
    return writing.delete(caller, domain, identifier, expected_checksum)


@tool("reads")
def build_context(
    caller: Caller,
    anchor: Annotated[str, "An engram's address; crystalline://domain/folder/* takes all below a folder."],
    depth: Annotated[int, "How many links to follow, from 1 to 3."] = 1,
    domains: Domains = None,
    timeframe: Annotated[str | None, "Only related engrams that changed within it, such as 30d."] = None,
    max_related: int = 10,
) -> Answer:
    """See what surrounds an engram: what it links to and what links to it, each with its opening words."""
    return graph.build_context(
        caller, anchor, depth=depth, domains=domains, timeframe=timeframe, max_related=max_related
    )


@tool("reads")
def browse_domain(
    caller: Caller,
    domain: Domain,
    path: Annotated[str, "A folder. By default, the top."] = "",
    depth: int = 1,
    glob: Annotated[str, "Only files that fit, such as *rye*, at any depth."] = "",
    limit: int = 200,
    page: int = 1,
) -> Answer:
    """List a domain's folders and engrams, to learn how it is laid out or where a new engram belongs."""
    return listing.browse(caller, domain, path, depth=depth, glob=glob, limit=limit, page=page)


@tool("reads")
def recent_activity(
    caller: Caller,
    domains: Domains = None,
    timeframe: Annotated[str, "Such as 24h, 7d, 2w, 3m, or a date."] = "7d",
    types: list[str] | None = None,
    limit: int = 50,
    page: int = 1,
) -> Answer:
    """List the engrams that were written or changed lately, the newest first."""
    return listing.recent(caller, domains, timeframe, types or (), limit=limit, page=page)


@tool("reads")
def list_domains(caller: Caller, include_routing: Annotated[bool, "Add when to use each."] = False) -> Answer:
    """List the domains that you may read, with your right in each: viewer, editor, or pages alone."""
    return listing.list_domains(caller, include_routing=include_routing)


@tool("reads")
def vocabulary(caller: Caller, domain: Annotated[str | None, "By default, all."] = None) -> Answer:
    """List the tags, observation categories, relation types and engram types in use, to reuse them."""
    return listing.vocabulary(caller, domain)


@tool("reads")
def validate_engrams(
    caller: Caller,
    domain: Domain,
    identifier: Annotated[str | None, "Only this engram."] = None,
    type: Annotated[str | None, "Only engrams of this type."] = None,
    drift: Annotated[bool, "Add what each schema lacks, and what it declares in vain."] = False,
) -> Answer:
    """Check engrams against their schemas, and find broken files, missing keys and dead links."""
    return validation.validate(caller, domain, identifier, type, drift=drift)


@tool("reads")
def infer_schema(
    caller: Caller,
    domain: Domain,
    type: str,
    threshold: Annotated[float, "The share of engrams, from 0 to 1, that must have a field."] = 0.25,
) -> Answer:
    """Propose a schema from the engrams of one type.

    To adopt it, write an engram of the type `schema` with `entity` and `schema` in its metadata.
    """
    return validation.infer_schema(caller, domain, type, threshold)


@tool("reads")
def read_attachment(
    caller: Caller, domain: Domain, path: Annotated[str | None, "Such as assets/oven.png."] = None
) -> Answer:
    """Read a file that is attached to a domain, as `text` or `base64`. Without a path, list them."""
    if not path:
        return attachments.listing(caller, domain)
    found = attachments.read(caller, domain, path)
    content = {"base64": b64.b64encode(found.data).decode()} if found.text is None else {"text": found.text}
    return attachments.describe(domain, found.path, len(found.data)) | content


@tool("changes", idempotent=True, denied_to_runs={"overwrite": True})
def write_attachment(
    caller: Caller,
    domain: Domain,
    path: Annotated[str, "Below assets/, without spaces: an image, PDF, office, text or data file."],
    base64: str,
    overwrite: bool = False,
) -> Answer:
    """Attach a file of up to 10 MiB to a domain. Link it in an engram as ![text](assets/name.png)."""
    return attaching.put(caller, domain, path, wording.decoded(base64), overwrite=overwrite)


@resource("crystalline://{domain}/{+path}")
def addressed(caller: Caller, uri: str) -> Content:
    """An engram or an attachment, by its address."""
    if (named := parse_address(uri)) is None:
        raise NotFound(f"there is no resource at {uri!r}")
    if not layout.is_below(named.permalink.rpartition("/")[0], layout.ASSETS):
        return Content(reading.read(caller, uri)["content"], "text/markdown")
    found = attachments.read(caller, named.domain, named.permalink)
    return Content(found.data if found.text is None else found.text, found.media_type)
