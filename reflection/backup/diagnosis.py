"""The backup's section of `crystalline doctor`."""

from collections.abc import Iterator

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.doctor import Finding, Scope
from reflection import folder
from reflection.backup import queries


def findings(scope: Scope) -> Iterator[Finding]:
    caller = Caller.owner()
    for domain in (one for one in caller.page_domains if one.origin and scope.covers(one.name)):
        if home := folder.home_elsewhere(domain):
            yield Finding("info", f"{domain.name}: its pages live at {home}, which backs them up")
        elif folder.is_served(domain):
            status = queries.status(caller, domain.name)
            if status["problem"]:
                yield Finding("error", f"{domain.name}: the backup is behind: {status['problem']}")
            else:
                yield Finding("ok", f"{domain.name}: last backup {status['last_backup'] or 'not made yet'}")
            for one in status["held"]:
                yield Finding(
                    "warning", f"{domain.name}: {one['path']} has no backup, because {one['reason']}"
                )
            if not manifest.load(domain.root).reflection_home:
                cure = "put this server's URL in MANIFEST.md as reflection_home"
                yield Finding("warning", f"{domain.name}: every instance takes its pages for its own; {cure}")
