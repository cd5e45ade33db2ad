"""Every tool and API route, for the cast, the open tier and a run."""

import json
import re
from contextlib import nullcontext

import pytest
from django.test import Client
from django.urls import resolve

from crystalline_web import config
from crystalline_web.access.actions import accounts, leases
from crystalline_web.access.models import AuditEntry
from crystalline_web.api.base import Token, router
from crystalline_web.engrams import index
from crystalline_web.mcp import calls, describing, registry
from tests.club import ROLES, engram_text
from tests.doors.tool_rows import COMMITTEE, EVERYONE, ROWS
from tests.routes import matrix, rows_page_api

OUTSIDERS = [name for name in EVERYONE.split() if name not in COMMITTEE.split()]
API_AREAS = {
    name: area
    for name, area in matrix.areas().items()
    if any(row.url.startswith("/api/") for row in area.ROWS)
}


@pytest.fixture
def scene(club):
    config.store("auth.mcp", False)
    rows_page_api.prepare(club)
    for domain in ("club", "committee"):
        club.put(domain, "assets/list.txt", "A list.")
    return club


def caller(club, name):
    return club.run() if name == "run" else club.agent(name)


def test_every_tool_has_a_row():
    assert {row.tool for row in ROWS} == set(registry.tools())


@pytest.mark.parametrize("name", sorted({row.tool for row in ROWS}))
def test_a_listing_is_plain_and_describes_its_tool(name):
    listed = describing.listing(name)
    assert len(listed["description"]) > 40 and listed["inputSchema"]["type"] == "object"
    assert not re.search(r'"\$ref"|"null"|"basis"', json.dumps(listed["inputSchema"]))


def test_each_caller_gets_what_the_row_says(scene):
    wrong = []
    for row in ROWS:
        reads_only = registry.tools()[row.tool].effect == "reads"
        for name in EVERYONE.split():
            before = scene.bytes_on_disk()
            with nullcontext() if reads_only else matrix.undone(scene):
                answer = calls.call(caller(scene, name), row.tool, row.arguments)
                got = answer.refusal.code if answer.refusal else "ok"
                after = scene.bytes_on_disk()
            if after != before and (reads_only or answer.refusal):
                got += " and changed files"
            if registry.tools()[row.tool].effect == "adds" and before.keys() - after.keys():
                got += " and removed files"
            if got != row.expected(name):
                wrong.append(f"{name}: {row.tool} {row.arguments} gave {got}, not {row.expected(name)}")
    assert not wrong, "\n".join(wrong)


def test_hidden_is_missing_and_what_is_hidden_changes_no_answer(scene):
    def answers(domain):
        rows = [
            row for row in ROWS if registry.tools()[row.tool].effect == "reads" or "committee" in str(row)
        ]
        found = {}
        for name in OUTSIDERS:
            found[name] = describing.instructions(caller(scene, name))
            for row in rows:
                arguments = json.loads(json.dumps(row.arguments).replace("committee", domain))
                said = json.dumps(calls.call(caller(scene, name), row.tool, arguments).data)
                said = said.replace(domain, "committee") if "committee" in str(row) else said
                found[name, row.tool, str(row.arguments)] = re.sub(r'"age_secs": \d+', "", said)
        return found

    before = answers("committee")
    assert answers("nonesuch") == before
    body = "- depends_on [[club:House rules]]\n\nThe paperback and the zebra fund. #layoffs"
    scene.put("committee", "plans.md", engram_text("Dune sequels", body, tags="[layoffs]"))
    index.sync()
    rows_page_api.hide(scene)
    assert answers("committee") == before
    assert not [key for key, said in before.items() if "committee" in said and "committee" not in str(key)]


def operations():
    return {
        (method, re.sub(r"\{(\w+:)?\w+\}", "{}", path)): operation
        for path, view in router.path_operations.items()
        for operation in view.operations
        for method in operation.methods
    }


def operation_of(row):
    route = row.route.removeprefix("api/v1")
    return row.method, re.sub(r"<[^>]+>", "{}", route)


def test_every_api_operation_has_a_row_and_is_declared_once():
    resolve("/api/v1/openapi.json")
    listed = {operation_of(row) for area in API_AREAS.values() for row in area.ROWS}
    assert sorted(operations().keys() - listed) == []
    assert len(operations()) == sum(len(view.operations) for view in router.path_operations.values())


def bearer(token, **headers):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"} | headers)


def api_rows(area):
    return [row for row in area.ROWS if row.url.startswith("/api/") and operation_of(row) in operations()]


def prepared(area, club):
    resolve("/api/v1/openapi.json")
    return getattr(area, "prepare", lambda club: None)(club) or {}


def sent(row, client, values, club):
    with nullcontext() if row.method == "GET" else matrix.undone(club):
        return matrix.outcome(row.send(client, values))


def with_a_token(row, name):
    """What the browser gets, but for the routes that take only one of the two."""
    ways = operations()[operation_of(row)].auth_callbacks
    if ways and not any(isinstance(way, Token) for way in ways):
        return 403
    if row.status == "sign in":
        return 404 if "committee" in row.url and name not in COMMITTEE else "through"
    return row.expected(name)


@pytest.mark.parametrize("area", API_AREAS.values(), ids=API_AREAS)
def test_a_token_has_its_accounts_rights_and_the_open_tier_none(area, club):
    values, wrong = prepared(area, club), []
    config.store("auth.mcp", False)
    clients = {name: bearer(accounts.issue_token(club.owner, name)) for name in ROLES}
    for row in api_rows(area):
        for name, client in (clients | {"visitor": Client()}).items():
            expected = row.expected(name) if name == "visitor" else with_a_token(row, name)
            if (got := sent(row, client, values, club)) != expected:
                wrong.append(f"{name}: {row.method} {row.url} gave {got}, not {expected}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("area", API_AREAS.values(), ids=API_AREAS)
def test_a_run_stays_in_its_domain_even_as_an_admin(area, club):
    values, wrong = prepared(area, club), []
    token = accounts.issue_token(club.owner, "admin")
    # The club's own engrams may link to another domain by name.
    own = b"".join(
        data for path, data in club.bytes_on_disk().items() if club.folder / "club" in path.parents
    )
    told = "|".join(word for word in ("committee", "sci-fi", "zebra", "sequels") if word.encode() not in own)
    credential = leases.take_lease(club.person("admin"), "club", "reflect").credential
    for row in api_rows(area):
        for client in (bearer(credential), bearer(token)):
            before, audited = club.bytes_on_disk(), AuditEntry.objects.exclude(action="lease.take").count()
            with nullcontext() if row.method == "GET" else matrix.undone(club):
                response = row.send(client, values)
                after = club.bytes_on_disk()
                changed = {
                    path.relative_to(club.folder).parts[0] for path, _ in before.items() ^ after.items()
                }
                access_changed = AuditEntry.objects.exclude(action="lease.take").count() != audited
            said = response.getvalue().decode(errors="replace")
            elsewhere = re.search("committee|sci-fi", row.url)
            faults = {
                "reached another domain": elsewhere
                and response.status_code < 400
                and "/leases/" not in row.url,
                "told of another domain": not elsewhere and re.search(told, said),
                "wrote elsewhere": changed - {"club"},
                "removed a file": len(after) < len(before),
                "changed access": access_changed,
                "failed": response.status_code >= 500,
            }
            wrong += [f"{row.method} {row.url} {fault}" for fault, found in faults.items() if found]
    assert not wrong, "\n".join(wrong)
