"""The files behind a page hold its withheld text and its sources' names, so no door serves them by path."""

import json
from urllib.parse import quote

from crystalline_web.engrams import index
from crystalline_web.mcp import calls
from tests.proof.test_two_servers import said

FILES = ["dune.md", "dune.threads.md", "dune.THREADS.md", ".reflected/dune.md", "assets/chart.png"]
FILES += ["assets/../dune.md", "./dune.threads.md", "assets/CHART.PNG"]
WAYS_IN = ["", "reflections/", "Reflections/", "assets/../reflections/", "../", "../club/reflections/"]
PATHS = [way + file for way in WAYS_IN for file in FILES]
URLS = [
    *(
        f"/d/club/{screen}/"
        for screen in ("reflection", "reflection-history", "reflection-edit", "e", "edit")
    ),
    *(f"/api/v1/domains/club/{route}/" for route in ("reflections", "reflection/assets", "engrams", "files")),
]


def test_no_url_serves_them(late):
    client = late.client("late")
    assert "reprint" in said(client.get(URLS[0] + "dune.md"))
    answers = {url + path: client.get(url + quote(path)) for url in URLS for path in PATHS}
    assert [url for url, answer in answers.items() if answer.status_code >= 500] == []
    assert [
        url for url, answer in answers.items() if "walrus" in said(answer) or "budget" in said(answer)
    ] == []


def test_no_tool_reads_moves_or_overwrites_them(late):
    index.sync()
    before, caller = late.bytes_on_disk(), late.agent("late")
    for path in PATHS:
        tried = [
            ("read_reflection", {"path": path}),
            ("read_engram", {"identifier": path}),
            ("read_engram", {"identifier": path.removesuffix(".md")}),
            ("read_attachment", {"path": path}),
            ("browse_domain", {"path": path.rpartition("/")[0]}),
            ("move_engram", {"identifier": path, "destination": "taken.md"}),
            ("delete_engram", {"identifier": path}),
            ("write_reflection", {"path": path, "action": "move_asset", "to": "taken.txt"}),
            ("write_reflection", {"path": path, "action": "delete_asset"}),
            ("write_reflection", {"path": path, "action": "delete"}),
        ]
        if "reflections/" in path.lower():
            tried.append(("write_attachment", {"path": path, "base64": "aGk=", "overwrite": True}))
            tried.append(("move_engram", {"identifier": "house-rules", "destination": path}))
        for tool, arguments in tried:
            answer = json.dumps(calls.call(caller, tool, {"domain": "club"} | arguments).data)
            assert "walrus" not in answer and "budget" not in answer, (tool, path)
            assert "unknown argument" not in answer.lower()
    changed = {path for path, _ in before.items() ^ late.bytes_on_disk().items()}
    assert [path for path in changed if late.path("club", "assets") not in path.parents] == []


def test_the_problem_of_a_broken_block_does_not_quote_it(late):
    place = late.path("club", "reflections/dune.md")
    place.write_text(place.read_text().replace("engram: budget", "engram: [budget"))
    index.sync()
    client = late.client("late")
    screens = ("/review", "/d/club", "/d/club/reflection/dune.md", "/d/club/reflection-mend/dune.md")
    answers = [said(client.get(url, follow=True)) for url in screens]
    answers += [str(calls.result(late.agent("late"), tool)) for tool in ("list_domains", "reflect")]
    assert "invalid YAML" in answers[0]
    assert not [word for word in ("walrus", "budget", "committee") if word in "".join(answers)]
