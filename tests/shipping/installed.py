"""Tries an installed `crystalline` as a new user would. `make check-wheel` runs it.

Run it with the Python of the environment that holds the installation. It uses nothing of the checkout but
the list of files that a wheel has to carry.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from importlib.metadata import files
from pathlib import Path

import httpx2

CHECKOUT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("crystalline"))
PACKAGES = ("crystalline_web", "reflection", "provisioning")
BUNDLED = ("templates", "skills")
PASSWORD = "correct horse battery"


def check_contents():
    listing = ["git", "ls-files", "-z", *PACKAGES, *BUNDLED]
    tracked = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")[:-1]
    wanted = {f"crystalline_web/bundled/{name}" if name.startswith(BUNDLED) else name for name in tracked}
    missing = wanted - set(map(str, files("crystalline-web")))
    assert wanted and not missing, f"the installation lacks {sorted(missing)}"


def run(*arguments, stdin=""):
    return subprocess.check_output([COMMAND, *arguments], input=stdin, text=True, timeout=300)


def announcement(lines):
    text = ""
    for line in lines:
        with suppress(ValueError):
            return json.loads(text := text + line)
    raise AssertionError("the server ended before it was ready")


@contextmanager
def serving(command):
    line = [COMMAND, command, "--json", "--http", "127.0.0.1:0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = announcement(process.stdout)
            options = {"trust_env": False, "follow_redirects": True, "timeout": 120}
            with httpx2.Client(base_url=announced["url"], **options) as http:
                yield http, announced
        finally:
            process.terminate()
    assert process.returncode == 0, f"{command} ended with {process.returncode}"


def sign_in(http, name, password):
    http.get("/login").raise_for_status()
    form = {"username": name, "password": password, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
    assert http.post("/login", data=form).raise_for_status().url.path == "/"


def screen(http, path):
    """Its HTML, once every style and script that it names has loaded."""
    html = http.get(path).raise_for_status().text
    named = re.findall(r'(?:href|src)="(/(?:bundles|static)/[^"]+)"', html)
    assert any(url.endswith((".css", ".js")) for url in named), f"{path} names no style or script"
    for url in named:
        assert http.get(url).raise_for_status().content, f"{url} is empty"
    return html


def check_demo():
    with serving("demo") as (http, announced):
        sign_in(http, "admin", announced["password"])
        assert "Dune" in screen(http, "/d/club")
        screen(http, "/admin/")


def check_own_folder(home):
    (home / "notes").mkdir()
    (home / "notes/rye.md").write_text("# Rye starter\n\nFeed it every morning.\n")
    run("domain", "add", "notes", "notes")
    run("users", "add", "admin", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    with serving("serve") as (http, _):
        sign_in(http, "admin", PASSWORD)
        assert "Feed it every morning." in screen(http, "/d/notes/e/rye")
        skills = http.get("/.well-known/agent-skills/index.json").json()["skills"]
        assert skills and all(one["name"] in http.get(one["url"]).raise_for_status().text for one in skills)
    run("install", "gemini")
    assert (home / ".agents/skills/crystalline-routing/SKILL.md").is_file()


def main():
    check_contents()
    with tempfile.TemporaryDirectory() as home:
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "TMPDIR") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=home)
        os.chdir(home)
        check_demo()
        check_own_folder(Path(home))
    print("The installed demo and server work, with styles, skills and migrations.")


if __name__ == "__main__":
    main()
