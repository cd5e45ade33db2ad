"""What `crystalline doctor` says of the index."""

from collections.abc import Iterator

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.doctor import Finding, Scope
from crystalline_web.engrams import index
from crystalline_web.engrams.queries import listing


def findings(scope: Scope) -> Iterator[Finding]:
    """With `--fix` every file is indexed again. Missing folders and manifests have their own section."""
    caller = Caller.owner()
    domains = [domain for domain in caller.engram_domains if scope.covers(domain.name)]
    for result in index.sync(domains, full=scope.fix):
        name = result.domain.name
        problems = [one for one in listing.problems(caller, [name]) if not manifest.is_manifest(one["path"])]
        for problem in problems:
            yield Finding("warning", "{domain}/{path}:{line}: {cause}".format(**problem))
        if not problems and not result.unavailable:
            yield Finding("ok", f"{name}: every file is indexed")
