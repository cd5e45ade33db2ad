"""Bringing the branch in line with what may leave."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from crystalline_web.access import epoch
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.errors import ReadersUnknown, Refusal
from crystalline_web.github.actions import repositories
from crystalline_web.github.errors import PushRejected
from crystalline_web.github.git import Commit
from crystalline_web.jobs.actions import Later, enqueue
from reflection import folder
from reflection.backup import BRANCH, JOB, queries
from reflection.backup import plan as planning
from reflection.backup.actions import branch as branches
from reflection.backup.actions.branch import Branch
from reflection.backup.actions.waking import LOOK_AGAIN_SECS
from reflection.backup.models import Backup
from reflection.backup.plan import Plan, Wanted
from reflection.format import paths

# GitHub advises no more pushes a minute to one repository. A hold does not wait for that.
_PUSHES_A_MINUTE = 6
_TRIES = 3

log = logging.getLogger(__name__)


def back_up_now(caller: Caller, name: str) -> dict[str, Any]:
    """For a curator. It asks GitHub for the readers even when nothing is new."""
    domain = queries.curated_team_domain(caller, name)
    folder.require_served(domain)
    found = planning.wanted(domain)
    _back_up(found, thorough=True)
    if found.trouble:
        raise found.trouble
    return queries.status(caller.refreshed(), name)


def back_up_if_needed(domain: DomainFacts) -> None:
    """GitHub is left alone while the branch, as last seen within ten minutes, is as it should be."""
    state = queries.state_of(domain)
    if folder.home_elsewhere(domain) or not (folder.is_served(domain) or state.copies or state.ours):
        _note_idle(domain)
        return
    found = planning.wanted(domain)
    if not (found.versions or found.judged.held or state.copies or state.ours):
        _note_idle(domain)
        return
    plan = planning.plan(found, state, state.copies)
    if not (plan.changes or state.problem or time.time() - state.checked_at > LOOK_AGAIN_SECS):
        _note_judgement(found, state)
        return
    pushes = state.recent_pushes
    busy = len(pushes) == _PUSHES_A_MINUTE and time.time() - pushes[0] < 60
    if busy and not plan.held and (wait := pushes[-1] + 60 / _PUSHES_A_MINUTE - time.time()) > 0:
        raise Later(wait)
    _back_up(found)


def _note_idle(domain: DomainFacts) -> None:
    idle = {"checked_at": time.time(), "crosses": False, "problem": ""}
    Backup.objects.update_or_create(domain_id=domain.id, defaults=idle)


def _back_up(found: Wanted, *, thorough: bool = False) -> None:
    domain = found.domain
    try:
        with branches.opened(domain) as branch:
            found, plan = _push(branch, found, thorough)
        if plan.waiting:
            raise ReadersUnknown("some text waits until GitHub has said who reads the repositories")
    except Refusal as error:
        Backup.objects.filter(domain=domain.id).update(problem=error.message)
        raise
    finally:
        _note_judgement(found, queries.state_of(domain))


def _push(branch: Branch, found: Wanted, thorough: bool) -> tuple[Wanted, Plan]:
    state, rejected = branch.state, None
    tried: list[str | None] = []
    while len(tried) < _TRIES:
        head, entries = branch.fetch()
        if head in tried:
            break
        tried.append(head)
        copies = {path: entry.sha for path, entry in entries.items()}
        found, plan = _judged_last(found, state, copies, thorough)
        _note_ours(found, state, copies, plan)
        if plan.changes:
            changes = {
                f"{branch.folder}/{path}": found.content(path) if path in plan.sent else None
                for path in plan.changes
            }
            # The message names no page: the branch's readers are not told what is held.
            head = branch.clone.commit(head, Commit(f"Back up the pages of {found.domain.name}", changes))
            try:
                branch.clone.push(head, BRANCH)
            except PushRejected as error:
                rejected = error
                continue
        _note_pushed(found, state, head, copies, plan)
        return found, plan
    raise rejected or PushRejected("the branch kept moving")


def _judged_last(
    found: Wanted, state: Backup, copies: Mapping[str, str], thorough: bool
) -> tuple[Wanted, Plan]:
    """Whatever is sent was read and judged after its readers were fetched, with no waiting in between."""
    began = time.time()
    if thorough or planning.plan(found, state, copies).sent:
        sources = {name for names in found.judged.draws_on.values() for name in names}
        repositories.refresh_quietly(sorted(repo.id for repo in found.older_than(began, sources)))
        found = planning.wanted(found.domain)
    elif found.snapshot.epoch != epoch.read():
        found = planning.wanted(found.domain)
    return found, planning.plan(found, state, copies, since=began)


def _note_ours(found: Wanted, state: Backup, copies: Mapping[str, str], plan: Plan) -> None:
    """Before the push, so that a copy is known as ours even if this process does not see it land."""
    for path, version in found.versions.items():
        if path in plan.sent or copies.get(path) == version:
            state.ours[path] = sorted({*state.ours.get(path, ()), *found.draws_on(path)})
    state.checked_at = 0
    state.save(update_fields=["place", "ours", "checked_at"])


def _note_pushed(
    found: Wanted, state: Backup, head: str | None, copies: Mapping[str, str], plan: Plan
) -> None:
    state.copies = {path: version for path, version in copies.items() if path not in plan.changes}
    state.copies |= {path: found.versions[path] for path in plan.sent}
    state.ours = {
        path: sorted(found.draws_on(path)) if found.versions.get(path) == state.copies[path] else names
        for path, names in state.ours.items()
        if path in state.copies
    }
    state.head, state.checked_at, state.problem = head or "", time.time(), ""
    if plan.changes:
        state.recent_pushes = [*state.recent_pushes, state.checked_at][-_PUSHES_A_MINUTE:]
    if plan.sent or plan.deleted:
        state.sent_at = state.checked_at
    state.save()


def _note_judgement(found: Wanted, state: Backup) -> None:
    held = sorted(filter(paths.is_page, found.judged.held))
    for path in sorted(set(held) - set(state.held)):
        log.warning("the backup of %s holds back %s: %s", found.domain.name, path, found.judged.held[path])
    crosses = bool(held) or any(found.judged.draws_on.values()) or any(state.ours.values())
    if (held, crosses) == (state.held, state.crosses):
        return
    with epoch.held() as stamp:
        Backup.objects.filter(domain=found.domain.id).update(held=held, crosses=crosses)
        # Until now, a change of access did not wake this backup.
        if crosses and not state.crosses and stamp != found.snapshot.epoch:
            enqueue(JOB, found.domain.name)
