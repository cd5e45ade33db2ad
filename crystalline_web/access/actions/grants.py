"""Memberships of private domains, and Reflection grants on any."""

from crystalline_web.access import rule
from crystalline_web.access.actions.change import audit, changing, choice, person, reflection_level
from crystalline_web.access.caller import Caller
from crystalline_web.access.models import Grant, Level
from crystalline_web.errors import Invalid, NotFound


def set_member(caller: Caller, name: str, account: str, level: str, reflection: str | None = None) -> None:
    """Without `reflection`, the member's Reflection level stays as it is."""
    level = choice("the level", level, Level.values)
    with changing(caller) as caller:
        domain, member = caller.managed_domain(name), person(caller, account)
        if not domain.private:
            raise Invalid(f"{name} is shared, so instance roles decide; make it private to give it members")
        if rule.follows_github(caller.snapshot, domain):
            raise Invalid(f"{name} follows GitHub; change the collaborators of its repository instead")
        before = domain.grants.get(member.id)
        reflection = (
            (before.reflection if before else "") if reflection is None else reflection_level(reflection)
        )
        if level == Level.NONE and not reflection:
            raise Invalid("a member at the level none needs a Reflection level")
        values = {"level": level, "reflection": reflection}
        Grant.objects.update_or_create(domain_id=domain.id, account_id=member.id, defaults=values)
        audit(caller, "member.set", name, member.name, **values)


def remove_member(caller: Caller, name: str, account: str) -> None:
    """Their Reflection level on the domain goes too."""
    with changing(caller) as caller:
        domain, member = caller.managed_domain(name), person(caller, account)
        if not Grant.objects.filter(domain=domain.id, account=member.id).delete()[0]:
            raise NotFound(f"{member.name} is not a member of {name}")
        audit(caller, "member.remove", name, member.name)


def set_reflection_grant(caller: Caller, name: str, account: str, level: str) -> None:
    level = choice("the Reflection level", level, ("reader", "contributor"))
    with changing(caller) as caller:
        domain, guest = caller.managed_domain(name), person(caller, account)
        if domain.virtual:
            raise Invalid(f"{name} is virtual, and has no Reflection")
        Grant.objects.update_or_create(
            domain_id=domain.id, account_id=guest.id, defaults={"reflection": level}
        )
        audit(caller, "grant.set", name, guest.name, reflection=level)


def remove_reflection_grant(caller: Caller, name: str, account: str) -> None:
    with changing(caller) as caller:
        domain, guest = caller.managed_domain(name), person(caller, account)
        rows = Grant.objects.filter(domain=domain.id, account=guest.id)
        if not rows.exclude(reflection="").update(reflection=""):
            raise NotFound(f"{guest.name} has no Reflection grant on {name}")
        rows.filter(level=Level.NONE).delete()
        audit(caller, "grant.remove", name, guest.name)
