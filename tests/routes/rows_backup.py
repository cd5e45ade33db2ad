"""The backup's routes. The club has no team domain here, so those who get through are told just that."""

from tests.routes.matrix import COMMITTEE, EDITORS, Row


def for_curators(method, url):
    yield Row(method, url.replace("DOMAIN", "club"), EDITORS, "member guest", status=422)
    yield Row(method, url.replace("DOMAIN", "committee"), COMMITTEE, status=422)


ROWS = [
    *for_curators("GET", "/d/DOMAIN/backup"),
    *for_curators("POST", "/d/DOMAIN/backup/now"),
    *for_curators("GET", "/d/DOMAIN/backup/purge/dune.md"),
    *for_curators("POST", "/d/DOMAIN/backup/purge/dune.md"),
    *for_curators("GET", "/api/v1/domains/DOMAIN/reflection/backup"),
    Row("POST", "/d/club/backup/restore", "admin", "chair treasurer runner member guest", status=422),
    Row("POST", "/d/committee/backup/restore", "admin chair", "treasurer", status=422),
]
