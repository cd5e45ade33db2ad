"""Who gets into the API, how it refuses, and its leases."""

import pytest
from django.test import Client

from crystalline_web.access.actions import accounts

LEASE = "/api/v1/domains/club/leases/reflect"
JSON = "application/json"


def bearer(club, name, **headers):
    token = accounts.issue_token(club.owner, name)
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"} | headers)


def refusal(response):
    assert response["Content-Type"] == "application/problem+json"
    return response.status_code, response.json()["code"]


def test_a_lease_is_taken_renewed_and_released(club):
    runner = bearer(club, "runner")
    taken = runner.post(LEASE, content_type=JSON).json()
    held = {"token": taken["token"]}
    assert taken["renew_secs"] == 60
    assert refusal(bearer(club, "chair").post(LEASE, content_type=JSON)) == (409, "conflict")
    assert refusal(bearer(club, "chair").delete(LEASE, held, JSON)) == (409, "conflict")
    assert runner.put(LEASE, held, JSON).status_code == 200
    assert runner.delete(LEASE, held, JSON).status_code == 200
    assert refusal(runner.put(LEASE, held, JSON)) == (409, "conflict")


def test_a_browser_needs_the_csrf_token(club):
    client = club.client("chair")
    client.handler.enforce_csrf_checks = True
    assert refusal(client.post(LEASE, content_type=JSON)) == (403, "forbidden")
    client.cookies["csrftoken"] = "a" * 32
    assert client.post(LEASE, content_type=JSON, headers={"X-CSRFToken": "a" * 32}).status_code == 200


@pytest.mark.parametrize("authorization", ["Bearer cmt_wrong", "Bearer", "Basic YTpi", ""])
def test_a_bad_token_never_falls_back_to_the_cookie(club, authorization):
    response = club.client("chair").post(LEASE, content_type=JSON, headers={"Authorization": authorization})
    assert refusal(response) == (401, "unauthenticated")


@pytest.mark.parametrize("body", ["{", "[]", "{}", '{"token": 1}', '{"token": "\\u0000"}', "[" * 100_000])
def test_a_bad_body_is_a_problem(club, body):
    assert refusal(club.client("chair").put(LEASE, body, JSON)) == (422, "invalid")


def test_other_errors_are_problems_too(club, settings):
    assert refusal(Client().post(LEASE)) == (401, "unauthenticated")
    assert refusal(Client().get("/api/v1/ctl")) == (404, "not_found")
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    assert refusal(club.client("chair").put(LEASE, {"token": "x" * 99}, JSON)) == (413, "too_large")


def test_the_description_is_published(db):
    described = Client().get("/api/v1/openapi.json").json()
    operation = described["paths"]["/api/v1/domains/{domain}/leases/{loop}"]["post"]
    assert "application/problem+json" in operation["responses"]["default"]["content"]
