"""Policies, yeses, whom a page reaches, and the export."""

from reflection.models import Yes
from tests.reflection.pages import DUNE, LINE, shared, write
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, VIEWERS, Row


def prepare(club):
    write(club.agent("treasurer"), markdown=DUNE)
    line = {"content": f"## Shelf money\n\n{LINE}", "sources": {"Shelf money": ["committee:budget"]}}
    shared(club.agent("treasurer"), operation="append", **line)
    return {"yes": Yes.objects.latest("id").pk}


def hide(club):
    """A second yes, by the chair, and a page in `committee`."""
    write(club.agent("chair"), domain="committee", markdown="# Money\n\nThe zebra fund.")
    yes = Yes.objects.latest("id")
    yes.pk, yes.giver, yes.giver_name = None, club.person("chair").reader, "chair"
    yes.save()


ROWS = [
    Row("GET", "/d/committee/policies", "admin chair", "treasurer"),
    Row(
        "POST",
        "/d/committee/policies",
        "admin chair",
        "treasurer",
        data={"reflection": "on", "read_only": "on"},
    ),
    Row("GET", "/d/club/readers?path=dune.md", EDITORS, "member guest"),
    Row("GET", "/d/club/yeses", EDITORS, "member guest"),
    Row("GET", "/d/club/yeses/{yes}/take-back", COMMITTEE, "member guest"),
    Row("POST", "/d/club/yeses/{yes}/take-back", "admin treasurer", "chair"),
    Row("GET", "/export", SIGNED_IN),
    Row("GET", "/export.zip", SIGNED_IN),
    Row("GET", "/d/club/export.zip", SIGNED_IN),
    Row("GET", "/d/sci-fi/export.zip", VIEWERS),
    Row("GET", "/d/committee/export.zip", COMMITTEE),
]
