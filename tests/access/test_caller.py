import time

import pytest
from django.db import OperationalError

from crystalline_web import config
from crystalline_web.access import epoch
from crystalline_web.access.actions import accounts, domains, grants, leases, settings
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.facts import PageRight
from crystalline_web.access.models import AuditEntry
from crystalline_web.errors import Conflict, Forbidden, OutsideRun, ReadersUnknown, Unauthenticated


def names(found):
    return [domain.name for domain in found]


def test_who_reads_what_in_the_club(club):
    assert names(club.person("treasurer").engram_domains) == ["club", "sci-fi", "committee"]
    assert names(club.person("member").engram_domains) == ["club", "sci-fi"]
    assert names(club.person("guest").engram_domains) == []
    assert names(club.person("guest").page_domains) == ["club"]
    assert names(club.person("visitor").page_domains) == []
    assert names(club.run().engram_domains) == ["club"]
    assert names(club.run("sci-fi").engram_domains) == ["club", "sci-fi"]
    assert names(club.run("committee").engram_domains) == names(club.run("nowhere").engram_domains) == []


def test_a_check_costs_one_query_and_a_revocation_holds_at_once(club, django_assert_num_queries):
    assert club.person("treasurer").may_open("committee")
    with django_assert_num_queries(1):
        assert club.person("treasurer").may_open("committee")
    grants.remove_member(club.person("chair"), "committee", "treasurer")
    assert not club.person("treasurer").may_open("committee")
    assert AuditEntry.objects.filter(actor="chair", action="member.remove", subject="treasurer").exists()


def test_without_the_store_nothing_is_known(club, monkeypatch):
    def closed(**_):
        raise OperationalError

    monkeypatch.setattr(epoch, "read", closed)
    with pytest.raises(ReadersUnknown):
        club.agent("owner")


def test_a_disabled_account_reads_nothing(club):
    token = accounts.issue_token(club.person("chair"), "chair")
    assert Caller.bearer(token, "mcp", Session()).name == "chair"
    accounts.set_enabled(club.owner, "chair", False)
    assert club.person("chair").page_domains == []
    with pytest.raises(Unauthenticated):
        Caller.bearer(token, "mcp", Session())


def test_only_those_entitled_change_access(club):
    with pytest.raises(Forbidden):
        grants.set_member(club.person("treasurer"), "committee", "member", "viewer")
    with pytest.raises(Forbidden):
        domains.set_visibility(club.person("chair"), "club", private=True)
    with pytest.raises(Forbidden):
        accounts.issue_token(club.person("chair"), "admin")
    with pytest.raises(Forbidden):
        accounts.set_role(club.agent("admin", unattended=True, domain="club"), "guest", "admin")


def test_the_visitor_only_reads_and_the_open_tier_sees_no_private_domain(club):
    settings.set_setting(club.owner, "auth.anonymous", "true")
    settings.set_setting(club.owner, "auth.mcp", "false")
    visitor = club.person("visitor")
    assert visitor.page_right(visitor.page_domain("club")) == PageRight.READ
    assert names(club.agent("open").engram_domains) == ["club", "sci-fi"]
    assert not club.agent("open").can_be_asked


def test_a_command_judges_by_the_variables_of_the_server(club, monkeypatch):
    with monkeypatch.context() as server:
        server.setenv("CRYSTALLINE_AUTH_ANONYMOUS", "true")
        config.forget()
        settings.record_served_overrides()
    config.forget()
    assert club.owner.snapshot.anonymous


@pytest.mark.parametrize("name", ["committee", "minutes"])
def test_a_private_folder_never_comes_back_shared(club, name):
    domains.remove_domain(club.owner, "committee")
    assert domains.add_domain(club.owner, name, club.folder / "committee").private
    assert not club.person("member").may_open(name)
    assert club.person("treasurer").may_open(name)


def test_nor_does_a_part_of_it_that_is_registered_by_hand(club):
    club.put("committee", "receipts/may.md", "Forty for the shelf.")
    domains.remove_domain(club.owner, "committee")
    with config.editing() as tree:
        tree["domains"]["receipts"] = {"path": str(club.path("committee", "receipts"))}
    assert club.person("chair").may_open("receipts")
    assert not club.person("member").may_open("receipts")


def test_a_name_reused_for_another_folder_gets_no_old_members(club, tmp_path):
    domains.remove_domain(club.owner, "committee")
    (tmp_path / "other").mkdir()
    assert domains.add_domain(club.owner, "committee", tmp_path / "other").private
    assert not club.person("treasurer").may_open("committee")


def test_no_domain_serves_the_files_of_another(club):
    with pytest.raises(Conflict):
        domains.add_domain(club.owner, "all", club.folder)
    with config.editing() as tree:
        tree["domains"]["all"] = {"path": str(club.folder)}
    assert "all" not in club.owner.snapshot.domains
    assert "lies inside it" in club.owner.snapshot.refused["all"]


def test_a_lease_limits_its_holders_agents_and_not_their_browser(club, monkeypatch):
    taken = leases.take_lease(club.agent("treasurer"), "club", "reflect")
    assert names(club.agent("treasurer").engram_domains) == ["club"]
    assert club.person("treasurer").may_open("committee")
    with pytest.raises(OutsideRun, match="this run works on club and cannot write to committee"):
        club.agent("treasurer").writable_domain("committee")
    with pytest.raises(Conflict):
        leases.take_lease(club.agent("runner"), "club", "reflect")
    run = Caller.bearer(taken.credential, "mcp", Session())
    assert (run.name, run.run_domains) == ("treasurer", ("club",))

    later = time.time() + leases.STALE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert club.agent("treasurer").refreshed().may_open("committee")
    assert run.refreshed().engram_domains == []


def test_the_header_counts_only_with_the_lease(club):
    assert names(club.agent("treasurer", claimed_domain="committee").engram_domains) == ["club"]
    leases.take_lease(club.agent("treasurer"), "committee", "reflect")
    assert club.agent("treasurer", claimed_domain="committee").may_open("committee")
