"""The commands for engrams and their index. They act as the machine owner."""

import json
import sys
from collections.abc import Callable
from typing import Any, get_args

import click

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller
from crystalline_web.cli import output
from crystalline_web.engrams import edits, index, watcher
from crystalline_web.engrams.actions import moving, writing
from crystalline_web.engrams.queries import finding, graph, listing, lookup, reading
from crystalline_web.errors import Invalid

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_domains: Decorator = click.option("--domain", "domains", multiple=True, help="Only this domain. Repeatable.")
_content: Decorator = click.option("--content", help="The text. Without it, standard input is read.")
_checksum: Decorator = click.option("--expected-checksum", help="Refuse if the engram has changed.")
_tags: Decorator = click.option("--tag", "--tags", "tags", multiple=True, help="Repeatable, or with commas.")


def _owner() -> Caller:
    watcher.catch_up(output.progress)
    return Caller.owner()


def _text(content: str | None) -> str:
    if content not in (None, "-"):
        return content or ""
    if sys.stdin.isatty():
        output.note("Type the text, and end it with Ctrl-D.")
    data = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
    limits.check("the text", len(data), limits.DOCUMENT_BYTES)
    return files.decode(data).removeprefix("\ufeff")


def _object(_context: click.Context, option: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        return None if text is None else dict(json.loads(text))
    except ValueError, TypeError, RecursionError:
        raise Invalid(f'{option.opts[0]} must be a JSON object, such as {{"salience": 7}}') from None


def _sync(domains: tuple[str, ...], **options: bool) -> int:
    caller = Caller.owner()
    chosen = lookup.searched(caller, domains) if domains else None
    results = index.sync(chosen, progress=output.progress, paths=None, **options)
    problems = listing.problems(caller, domains)
    rows, lines = [], []
    for result in results:
        counts = {"added": result.added, "updated": result.updated, "removed": result.removed}
        own = [problem for problem in problems if problem["domain"] == result.domain.name]
        rows.append(
            {"domain": result.domain.name, **counts, "unavailable": result.unavailable, "problems": own}
        )
        summary = ", ".join(f"{count:,} {what}" for what, count in counts.items())
        lines.append(f"{result.domain.name}: {'unavailable' if result.unavailable else summary}")
        lines += ["  {path}:{line}: {cause}".format(**problem) for problem in own]
    output.show({"domains": rows}, "\n".join(lines) or "There is no domain yet; add one with 'domain add'.")
    for result in (missing := [result for result in results if result.unavailable]):
        domain = result.domain
        output.note(f"error: {domain.name} is left as it was, because {result.unavailable}: {domain.root}")
    return 1 if missing else 0


@click.command()
@_domains
def sync(domains: tuple[str, ...]) -> int:
    """Index what changed on disk, and list the files that cannot be read."""
    return _sync(domains)


@click.command()
@_domains
@click.option("--full", is_flag=True, help="Read every file again, changed or not.")
@click.option("--wipe", is_flag=True, help="Empty the index first. This also ends every yes to sharing.")
def reindex(domains: tuple[str, ...], full: bool, wipe: bool) -> int:
    """Bring the index up to date, or rebuild it. No file is changed."""
    return _sync(domains, full=full, wipe=wipe)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1)
@_domains
@_tags
@click.option("--type")
@click.option("--status")
@click.option("--after", help="A date, or a span such as 30d.")
@click.option(
    "--metadata", "metadata_filters", metavar="JSON", callback=_object, help="Filters on frontmatter."
)
@click.option("--search-type", type=click.Choice(get_args(finding.SearchType)), default="hybrid")
@click.option("--limit", default=10)
@click.option("--page", default=1)
def search(words: tuple[str, ...], **options: Any) -> None:
    """Search engrams."""
    found = finding.search(_owner(), " ".join(words), **options)
    lines = ["{title}  ({domain}:{permalink})\n  {snippet}".format(**hit) for hit in found["hits"]]
    remark = "; none has every word" if found["mode"] == "partial" else ""
    output.show(found, "\n".join([*lines, f"{found['count']} of {found['total']:,} hits{remark}"]))


@click.command()
@click.argument("identifier")
@click.option("--domain")
def read(identifier: str, domain: str | None) -> None:
    """Print an engram, by its permalink, title or address."""
    found = reading.read(_owner(), identifier, domain)
    output.show(found, found["content"].removesuffix("\n"))


@click.command()
@click.argument("domain")
@click.argument("title")
@_content
@_tags
@click.option("--folder", default="")
@click.option("--type")
@click.option("--status")
@click.option("--metadata", metavar="JSON", callback=_object, help="More frontmatter.")
@click.option("--overwrite", is_flag=True)
@_checksum
def write(domain: str, title: str, content: str | None, tags: tuple[str, ...], **options: Any) -> None:
    """Write a new engram."""
    done = writing.write(_owner(), domain, title, _text(content), tags=",".join(tags) or None, **options)
    output.show(done, "{action} {url}".format(**done))


@click.command()
@click.argument("identifier")
@click.argument("domain")
@click.argument("operation", type=click.Choice(edits.OPERATIONS), metavar="OPERATION")
@_content
@click.option("--section")
@click.option("--find-text")
@click.option("--expected-replacements", type=int)
@click.option("--include-subsections", is_flag=True)
@click.option("--key")
@click.option("--value", help="Without it or --values, the key is removed.")
@click.option("--values", multiple=True, help="An item of a list. Repeatable.")
@_checksum
def edit(
    identifier: str, domain: str, expected_checksum: str | None, values: tuple[str, ...], **given: Any
) -> None:
    """Change part of an engram.

    OPERATION is append, prepend, find_replace, set_frontmatter, replace_section, insert_before_section or
    insert_after_section.
    """
    if given["operation"] != "set_frontmatter":
        given["content"] = _text(given["content"])
    given["value"] = list(values) or given["value"]
    done = writing.edit(_owner(), domain, identifier, edits.Edit(**given), expected_checksum)
    output.show(done, "edited {url}".format(**done))


@click.command()
@click.argument("identifier")
@click.argument("domain")
@click.argument("destination")
@click.option("--destination-domain", "--to-domain")
@click.option("--permalink")
@click.option("--update-links/--no-update-links", default=True)
def move(identifier: str, domain: str, destination: str, **options: Any) -> None:
    """Move or rename an engram. Links and page sources follow."""
    done = moving.move(_owner(), domain, identifier, destination, **options)
    output.show(
        done, "moved to {to[domain]}:{to[permalink]}; links rewritten: {links_rewritten}".format(**done)
    )


@click.command()
@click.argument("identifier")
@click.argument("domain")
@_checksum
def delete(identifier: str, domain: str, expected_checksum: str | None) -> None:
    """Delete an engram."""
    done = writing.delete(_owner(), domain, identifier, expected_checksum)
    output.show(done, "deleted {path} from {domain}".format(**done))


@click.command()
@click.argument("anchor")
@_domains
@click.option("--depth", default=1)
@click.option("--timeframe")
@click.option("--max-related", default=10)
def context(anchor: str, **options: Any) -> None:
    """Show what an engram links to, and what links to it."""
    found = graph.build_context(_owner(), anchor, **options)
    lines = ["  " * node["depth"] + "{title}  ({url})".format(**node) for node in found["nodes"]]
    lines += ["", *("{from} --{type}--> {to}".format(**edge) for edge in found["edges"])]
    output.show(found, "\n".join(lines).rstrip())


@click.command()
@_domains
@click.option("--timeframe", default="7d", help="Such as 24h, 2w or a date.")
@click.option("--type", "types", multiple=True)
@click.option("--limit", default=50)
def recent(**options: Any) -> None:
    """List the engrams that changed lately."""
    found = listing.recent(_owner(), **options)
    rows = [(one["changed_at"], one["domain"], one["permalink"], one["title"]) for one in found["engrams"]]
    nothing = f"Nothing changed within {found['timeframe']}."
    output.show(found, output.table(("CHANGED", "DOMAIN", "PERMALINK", "TITLE"), rows) if rows else nothing)
