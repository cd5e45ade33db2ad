"""GitHub's routes. The club has no team domain here, so those who get through are told just that."""

from crystalline_web.github.models import Applicant
from tests.routes.matrix import COMMITTEE, EDITORS, EVERYONE, SIGNED_IN, VIEWERS, Row


def prepare(club):
    return {"applicant": Applicant.objects.create(github_id=7, login="stranger").github_id}


def for_admin(method, url, **more):
    return Row(method, url, "admin", SIGNED_IN.removeprefix("admin "), **more)


def for_editors(method, url, **more):
    yield Row(method, url.replace("DOMAIN", "club"), EDITORS, "member", status=422, **more)
    yield Row(method, url.replace("DOMAIN", "committee"), COMMITTEE, status=422, **more)


ROWS = [
    Row("POST", "/login/github/", SIGNED_IN, status=404),
    Row("GET", "/complete/github/", SIGNED_IN, status=404),
    Row("GET", "/github/waiting", EVERYONE),
    Row("POST", "/github/unlink", SIGNED_IN),
    Row("POST", "/github/unlink", "admin member", "chair treasurer runner guest", data={"account": "member"}),
    for_admin("GET", "/github"),
    for_admin("POST", "/github/check"),
    for_admin("POST", "/github/link", data={"account": "runner", "login": "no login"}, status=422),
    for_admin("POST", "/github/waiting/{applicant}/admit"),
    for_admin("POST", "/github/waiting/{applicant}/dismiss"),
    *for_editors("GET", "/d/DOMAIN/changes"),
    *for_editors("POST", "/d/DOMAIN/changes/update"),
    *for_editors("POST", "/d/DOMAIN/changes/share"),
    *for_editors("POST", "/d/DOMAIN/changes/withdraw/1"),
    *for_editors("GET", "/d/DOMAIN/changes/file/a.md"),
    *for_editors("POST", "/d/DOMAIN/changes/file/a.md", data={"decision": "discard"}),
    Row("POST", "/api/v1/github/webhook", "", EVERYONE),
    Row("GET", "/api/v1/domains/club/origin", VIEWERS, status=422),
    Row("GET", "/api/v1/domains/committee/origin", COMMITTEE, status=422),
    *for_editors("POST", "/api/v1/domains/DOMAIN/origin/update"),
    *for_editors("POST", "/api/v1/domains/DOMAIN/origin/share"),
    *for_editors("POST", "/api/v1/domains/DOMAIN/origin/withdraw"),
    *for_editors("POST", "/api/v1/domains/DOMAIN/origin/discard", data={"paths": ["a.md"]}),
    *for_editors(
        "POST", "/api/v1/domains/DOMAIN/origin/resolve", data={"path": "a.md", "resolution": "mine"}
    ),
]
