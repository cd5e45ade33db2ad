"""The inbox and suggestions."""

from crystalline_web.engrams import index
from reflection.actions import threads
from reflection.suggestions import actions, queries
from tests.fluid import scene
from tests.inbox.scene import say, watch, work
from tests.reflection.pages import edit_on_disk, write
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, Row

NAMES = "@runner @member @guest"


def _suggest(club, name, section, old, new):
    was = queries.section_text(club.person(name), "club", "dune.md", section)[0]
    return actions.suggest(
        club.person(name), "club", "dune.md", section, was.replace(old, new), was=was
    ).thread.id


def prepare(club):
    values = scene.whole_scene(club)
    for name in ("runner", "member", "guest"):
        watch(club, name, path="")
    say(club.person("chair"), NAMES)
    values["own"] = _suggest(club, "member", "Paperback", "reprint", "paperback")
    values["hidden"] = _suggest(club, "chair", scene.WIDE, "half", "all")
    values["shown"] = queries.find(club.person("chair"), "club", values["own"])[2].basis
    values["was"] = queries.section_text(club.owner, "club", "dune.md", "Paperback")[0]
    work()
    return values


def hide(club):
    edit_on_disk(club, "first paperback", f"second paperback, {NAMES},")
    index.sync()
    say(club.person("treasurer"), f"The zebra fund, {NAMES}", section=scene.WIDE)
    _suggest(club, "treasurer", scene.WIDE, "shelf money", "rest")
    write(club.person("treasurer"), "committee", "more.md", markdown=f"# The zebra fund\n\n{NAMES}\n")
    threads.open_thread(club.person("chair"), "committee", "more.md", NAMES)
    work()


OWN = "/d/club/suggestions/{own}"
ROWS = [
    *(Row("GET", f"/inbox{rest}", SIGNED_IN) for rest in ("", "?all", "/count", "/watched", "/settings")),
    Row("GET", "/", SIGNED_IN),
    Row("POST", "/inbox/read", SIGNED_IN, data={"at": "1e12"}),
    Row("POST", "/inbox/read", COMMITTEE, data={"at": "1e12", "domain": "committee"}),
    Row("POST", "/inbox/settings", SIGNED_IN, data={"email": "off"}),
    Row("POST", "/d/club/watch", SIGNED_IN, data={"on": "yes"}),
    Row("POST", "/d/committee/watch", COMMITTEE, data={"on": "yes"}),
    Row("GET", "/d/club/watch/dune.md", SIGNED_IN),
    Row("POST", "/d/club/watch/dune.md", SIGNED_IN, data={"on": "no"}),
    Row("GET", "/d/committee/watch/spending.md", COMMITTEE),
    Row("GET", "/d/club/people?path=dune.md", SIGNED_IN),
    Row("GET", "/d/committee/people", COMMITTEE),
    Row("GET", "/d/club/reflection/dune.md", SIGNED_IN),
    Row("GET", "/d/club/suggest/dune.md?section={section}", SIGNED_IN),
    Row("GET", f"/d/club/suggest/dune.md?section={scene.WIDE}", COMMITTEE),
    Row(
        "POST", "/d/club/suggest/dune.md?section={section}", SIGNED_IN, data={"was": "{was}", "text": "New."}
    ),
    Row("POST", "/d/committee/suggest/spending.md", COMMITTEE, data={"text": "New."}, status=409),
    Row("GET", "/d/club/suggestions", SIGNED_IN),
    Row("GET", "/d/committee/suggestions", COMMITTEE),
    Row("GET", OWN, SIGNED_IN),
    Row("GET", "/d/club/suggestions/{hidden}", COMMITTEE),
    Row("POST", f"{OWN}/accept", f"{EDITORS} guest", "member", {"shown": "{shown}"}),
    Row("POST", f"{OWN}/decline", f"{EDITORS} guest", "member"),
    Row("POST", f"{OWN}/withdraw", "member", f"{EDITORS} guest"),
    Row("POST", "/d/club/suggestions/{hidden}/decline", COMMITTEE, "member"),
]
