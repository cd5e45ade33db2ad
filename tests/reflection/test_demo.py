import json
import os
import subprocess
from itertools import takewhile

import httpx2

from crystalline_web.access.caller import Caller
from reflection.demo import club
from reflection.queries import review
from tests.processes import COMMAND


def test_one_item_waits_in_the_review(db, tmp_path):
    club.set_up(tmp_path / "domains", "a long password")
    items = review.review_items(Caller.named("chair", "browser"))
    assert [(item["what"], item["heading"]) for item in items] == [
        ("source_too_wide", "A different room in May")
    ]


def test_the_command_serves_on_loopback_and_leaves_the_users_configuration_alone(home):
    own = home / "config.yaml"
    own.write_text("not: [valid")
    command = [*COMMAND, "demo", "--json", "--http", "127.0.0.1:0"]
    environment = os.environ | {"CRYSTALLINE_CONFIG": str(own), "CRYSTALLINE_AUTH_ANONYMOUS": "true"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            told = json.loads("".join(takewhile(lambda line: line != "}\n", process.stdout)) + "}")
            with httpx2.Client(base_url=told["url"], trust_env=False, follow_redirects=True) as browser:
                assert browser.get("/d/club/reflection/dune.md").url.path == "/login"
                form = {"username": "member", "password": told["password"]}
                browser.post("/login", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
                assert (
                    "1 source in a domain you cannot open" in browser.get("/d/club/reflection/dune.md").text
                )
        finally:
            process.terminate()
    assert list(home.iterdir()) == [own] and not os.path.exists(told["folder"])
