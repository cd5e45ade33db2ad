"""Requests that Schemathesis makes from the OpenAPI description, valid and not. None gets a 500."""

import json
import os
import random
from urllib.parse import quote, urlencode

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.faults.scene import Scene

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "0")) // 5
PARTS = 6

# A repository's name would send the server to GitHub, and a tool's name could add a domain too.
LEFT_OUT = {"POST /api/v1/domains", "POST /api/v1/tools/{name}"}
# Made-up names get no further than a 404, so most of them are replaced by these.
KNOWN = {
    "domain": ["club"],
    "domains": [["club"]],
    "name": ["member"],
    "owner": ["chair"],
    "loop": ["reflect", "evolve"],
    "action": ["answer", "resolve", "reopen"],
    "section": ["Paperback", "_top"],
    "operation": ["append", "replace_section", "find_replace", "set_frontmatter"],
    "anchor": ["crystalline://club/dune"],
    "expected_checksum": [None],
    **{key: ["dune.md"] for key in ("path", "from")},
    **{key: ["dune"] for key in ("permalink", "identifier")},
}


def plausible(values, known, chance):
    if not isinstance(values, dict):
        return values
    return {
        key: chance.choice(known[key]) if key in known and chance.random() < 0.8 else value
        for key, value in values.items()
    }


@pytest.mark.skipif(not ROUNDS, reason="the long form: make test-faults")
@pytest.mark.parametrize("part", range(PARTS))
def test_no_request_crashes(club, part):
    import schemathesis

    known, chance = KNOWN | {"thread": [Scene(club, "dune").thread]}, random.Random(part)
    described = schemathesis.openapi.from_dict(club.client("admin").get("/api/v1/openapi.json").json())
    operations = [one.ok() for one in described.get_all_operations()][part::PARTS]
    crashes, statuses = {}, set()
    # What is deleted would leave the others nothing to work on.
    for operation in sorted(operations, key=lambda one: (one.method == "delete", -len(one.path))):
        if operation.label in LEFT_OUT:
            continue
        client = club.client("admin")

        @settings(max_examples=ROUNDS, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(operation.as_strategy(generation_mode=one) for one in schemathesis.GenerationMode))
        def send(case):
            names = plausible(case.path_parameters or {}, known, chance)
            url = case.path.format_map({key: quote(str(value), "/%") for key, value in names.items()})
            url += "?" + urlencode(plausible(case.query or {}, known, chance), True, errors="replace")
            body = plausible(case.body, known, chance)
            data = body if isinstance(body, bytes) else json.dumps(body, default=str)
            try:
                status = client.generic(case.method, url, data, "application/json").status_code  # noqa: B023
            except Exception as error:
                status = repr(error)
            statuses.add(status)
            if status == 500 or isinstance(status, str):
                crashes.setdefault((case.operation.label, status), (url, data))

        send()
    assert crashes == {}
    assert {200, 404, 422} <= statuses
