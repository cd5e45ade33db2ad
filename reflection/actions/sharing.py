"""A curator's two ways to clear a section that is too wide, and taking a yes back."""

from datetime import datetime
from typing import NamedTuple

from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import PageRight
from crystalline_web.errors import Conflict, Forbidden, NotFound
from reflection import clearing, question, signals
from reflection.actions.desk import Desk, require_fresh, under_lock
from reflection.actions.write import Edit, Written, write_on
from reflection.models import Yes
from reflection.queries import review
from reflection.question import Question


class Disclosed(NamedTuple):
    by: str
    at: datetime


def _asked(caller: Caller, domain: str, path: str, section: str) -> tuple[Desk, question.Wanted]:
    desk = Desk.open(caller, domain, path, PageRight.CURATE)
    if not caller.can_be_asked:
        raise Forbidden("only a person who is signed in can share on purpose")
    part = desk.require_readable().section(section)
    if not (wanted := review.shareable(desk.seen, part)):
        raise Conflict("this section has nothing left that you could share; load the Review again")
    require_fresh(caller, desk.domain, wanted, asking=True)
    return desk, wanted


def share_question(caller: Caller, domain: str, path: str, section: str) -> Question:
    """The question of this moment. It changes nothing."""

    def work(caller: Caller) -> Question:
        desk, wanted = _asked(caller, domain, path, section)
        return question.ask(caller, desk.domain, path, wanted)

    return under_lock(caller, work)


def disclose(caller: Caller, domain: str, path: str, section: str, basis: str) -> Disclosed:
    """Share on purpose. `basis` is from the question that the person ticked and accepted."""

    def work(caller: Caller) -> Disclosed:
        if caller.session is not None:
            raise Forbidden("a token cannot say yes; a person shares on purpose in the browser")
        desk, wanted = _asked(caller, domain, path, section)
        page = desk.seen.page
        question.accept(caller, desk.domain, path, wanted, basis)
        given = question.record(caller, desk.domain, page.id, path, wanted)
        clearing.record_page(caller.snapshot, desk.domain.id, page.id, [desk.seen.section(section).trace])
        signals.domain_changed.send(Yes, domain=desk.domain)
        return Disclosed(caller.name, given[0].given_at)

    return under_lock(caller, work)


def remove_source_with_text(
    caller: Caller,
    domain: str,
    path: str,
    section: str,
    *,
    keep: str | None = None,
    expected_checksum: str | None = None,
) -> Written:
    """Drop what a section is too wide for, and its text from the page, the baseline and the quotes.

    The whole section goes, unless `keep` is the text that is to stand in its place.
    """

    def work(caller: Caller) -> Written:
        desk = Desk.open(caller, domain, path, PageRight.CURATE)
        part = desk.require_readable().section(section)
        if not (wide := review.too_wide_for(desk.seen, part)):
            raise Conflict("this section is not too wide any more; load the Review again")
        edit = Edit(operation="remove_section", section=part.id, expected_checksum=expected_checksum)
        if keep and keep.strip():
            edit = Edit(
                operation="replace_section",
                section=part.id,
                content=keep,
                expected_checksum=expected_checksum,
            )
        written = write_on(desk, edit, forget={part.id: wide})
        audit(caller, "source.remove", domain, path, section=part.id, sources=wide)
        return written

    return under_lock(caller, work)


def take_back(caller: Caller, domain: str, yes_id: int) -> None:
    """By its giver or a manager. Those who have had the text keep it; it reaches nobody new."""
    with locked(caller) as caller:
        place = caller.page_domain(domain)
        yes = Yes.objects.filter(pk=yes_id, page__domain=place.id).select_related("page", "source").first()
        if yes is None or not (caller.may_open(yes.source.name) or yes.giver == caller.reader):
            raise NotFound(f"there is no yes {yes_id} in {domain}")
        if not (caller.manages(place) or (caller.can_be_asked and yes.giver == caller.reader)):
            raise Forbidden("only the person who gave a yes, or a manager, can take it back")
        clearing.record_all(caller.snapshot)
        audit(caller, "yes.take_back", domain, yes.page.path, source=yes.source.name, giver=yes.giver_name)
        yes.delete()
        signals.domain_changed.send(Yes, domain=place)
