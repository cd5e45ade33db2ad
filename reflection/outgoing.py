"""What of a domain's Reflection may leave for its repository, judged on the very bytes that would go."""

from dataclasses import dataclass, field

from crystalline_web import files, limits
from crystalline_web.access import epoch
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.facts import DomainFacts, Snapshot
from crystalline_web.errors import Refusal
from reflection import folder, index, store
from reflection.format import layout, paths, threadfile
from reflection.format.content import Trace
from reflection.index import OnDisk
from reflection.judge import Judge
from reflection.queries import files as page_files
from reflection.store import Stored


@dataclass
class Outgoing:
    # What it was judged by.
    snapshot: Snapshot
    # By path below `reflections/`.
    files: dict[str, bytes] = field(default_factory=dict)
    # For each of those files, the other domains that its text draws on.
    draws_on: dict[str, set[str]] = field(default_factory=dict)
    # Paths that the branch must not have, with the reason.
    held: dict[str, str] = field(default_factory=dict)


def outgoing(domain: DomainFacts) -> Outgoing:
    """Raises while the folder cannot be read, so that nothing is taken for deleted."""
    base = folder.root(folder.require_served(domain))
    index.sync(domain)
    if folder.is_missing(base) and store.of_domain(domain.id):
        raise folder.unavailable(domain, "their folder is missing or empty")
    assets = {}
    for path in page_files.on_disk(domain):
        try:
            assets[path] = files.read(base / path, limits.ATTACHMENT_BYTES)
        except Refusal:
            continue
    with epoch.held() as stamp:
        result = Outgoing(snapshots.current(stamp))
        domain = result.snapshot.domains[domain.name]
        indexed = {page.path: page for page in store.of_domain(domain.id)}
        read = [
            _as_read(result.snapshot, domain, indexed.get(path), path)
            for path in folder.walk(base)
            if paths.is_page(path)
        ]
        judge = Judge(result.snapshot, domain)
        held = {page.id for page, disk in read if page and not _add(result, judge, page, disk)}
        drawn: set[str] = set()

        def is_open(page: int, trace: Trace) -> bool:
            drawn.update(dict(trace.draws_on))
            return page not in held and not judge.too_wide(page, trace)

        for path, data in assets.items():
            drawn = result.draws_on[path] = set()
            if page_files.closed_files(domain, [path], is_open):
                result.held[path] = "only held text links it"
            elif data is not None:
                result.files[path] = data
    return result


def held_by_index(domain: DomainFacts) -> Outgoing:
    """While the files cannot be read or are not served, the index still knows what must not stay out."""
    result = Outgoing(snapshots.current())
    judge, held = Judge(result.snapshot, result.snapshot.domains[domain.name]), set()
    for page in store.of_domain(domain.id):
        wide = {trace for trace in page.content.traces if judge.too_wide(page.id, trace)}
        names = paths.with_companions(page.path)
        if any(section.trace in wide for section in page.content.sections):
            held.add(page.id)
        if wide:
            result.held.update(
                dict.fromkeys(names if page.id in held else names[1:], "a section is too wide")
            )
    closed = page_files.closed_files(
        domain, None, lambda page, trace: page not in held and not judge.too_wide(page, trace)
    )
    result.held.update(dict.fromkeys(closed, "only held text links it"))
    return result


def _as_read(
    snapshot: Snapshot, domain: DomainFacts, page: Stored | None, path: str
) -> tuple[Stored | None, OnDisk]:
    disk = index.read(folder.root(domain), path)
    return (
        (page, disk) if page and page.checksums == disk.checksums else index.refresh(snapshot, domain, path)
    )


def _add(result: Outgoing, judge: Judge, page: Stored, disk: OnDisk) -> bool:
    """Whether the page may leave. Older text that is too wide is left out of its baseline and its threads."""
    content = page.content
    wide = {trace for trace in content.traces if judge.too_wide(page.id, trace)}
    names = paths.with_companions(page.path)
    if page.problem or any(section.trace in wide for section in content.sections):
        reason = "its block cannot be read" if page.problem else "a section is too wide"
        result.held.update(dict.fromkeys(names, reason))
        return False
    threads, baseline = disk.threads, disk.baseline
    if threads and wide:
        open_threads = {thread.id for thread in content.threads if thread.origin not in wide}
        threads = threadfile.only_threads(index.text_of(threads), open_threads).encode()
    if baseline and any(section.trace in wide for section in content.baseline):
        baseline = layout.spell_baseline([one for one in content.baseline if one.trace not in wide]).encode()
    for name, data in zip(names, (disk.page, threads, baseline), strict=True):
        if data is not None:
            result.files[name] = data
            result.draws_on[name] = {
                source for trace in content.traces - wide for source, _ in trace.draws_on
            }
    return True
