from reflection.actions import files, threads
from tests.reflection.pages import DUNE, write
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, Row

WRITERS = f"{EDITORS} guest"


def prepare(club):
    found = {}
    for domain in ("club", "committee"):
        write(club.owner, domain, markdown=DUNE)
        files.write_file(club.owner, domain, "map.txt", b"North is up.")
        found[domain] = threads.open_thread(club.person("chair"), domain, "dune.md", "Why?").thread.id
    return found


def hide(club):
    write(club.owner, "committee", "money.md", markdown="## Dune\n\nThe paperback and the zebra fund.\n")
    threads.open_thread(club.person("chair"), "committee", "money.md", "Is the zebra fund empty?")


def both(method, path, allowed=SIGNED_IN, forbidden="", **more):
    def url(domain):
        return f"/api/v1/domains/{domain}/{path}".replace("THREAD", f"{{{domain}}}")

    return [
        Row(method, url("club"), allowed, forbidden, **more),
        Row(method, url("committee"), COMMITTEE, **more),
    ]


ROWS = [
    Row("GET", "/api/v1/reflection/domains", SIGNED_IN),
    *both("GET", "reflection"),
    *both("GET", "reflection/summary"),
    *both("GET", "reflection/tree"),
    *both("GET", "reflection/search?q=paperback"),
    *both("GET", "reflection/history?path=dune.md"),
    *both("GET", "reflection/review"),
    *both("GET", "reflection/threads"),
    *both("GET", "reflection/threads/THREAD"),
    *both("GET", "reflection/assets"),
    *both("GET", "reflection/assets/map.txt"),
    *both("GET", "reflections/dune.md"),
    *both("GET", "reflections/dune.md?version=1"),
    *both("POST", "reflection/threads", data={"path": "dune.md", "text": "When?"}),
    *both("POST", "reflection/threads/THREAD/answer", data={"text": "Because."}),
    *both("PUT", "reflections/new.md", WRITERS, "member", data={"markdown": "Hello."}),
    *both("DELETE", "reflections/dune.md", WRITERS, "member"),
    *both("POST", "reflection/move", WRITERS, "member", data={"from": "dune.md", "to": "arrakis.md"}),
    *both("PUT", "reflection/assets/new.json", WRITERS, "member"),
    *both("DELETE", "reflection/assets/map.txt", EDITORS, "member guest"),
    *both(
        "POST", "reflection/move-asset", EDITORS, "member guest", data={"from": "map.txt", "to": "plan.txt"}
    ),
    *both(
        "POST",
        "reflection/disclose",
        EDITORS,
        "member guest",
        data={"path": "dune.md", "section": "Paperback", "basis": "none"},
        status=409,
    ),
]
