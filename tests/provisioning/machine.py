"""A member's machine: a home, some domains, and the command line."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from crystalline_web import config
from crystalline_web.cli.root import run
from provisioning import hook

KINDS = ("skills", "commands", "agents", "mcps")


def skill(name, body="Do it well."):
    return f"---\nname: {name}\ndescription: About {name}\n---\n\n{body}\n"


def agent(name="critic", **fields):
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\nname: {name}\ndescription: Reads drafts\n{head}---\n\nBe fair.\n"


def server(command="catalogue", **members):
    return json.dumps({"server": {"command": command, **members}})


def manifest(name, **folders):
    bullets = "".join(f"- {kind}: {path}\n" for kind, path in folders.items())
    head = f"# {name}\n\n## Scope\n\n- {name}\n\n## When to Use\n\n- Questions for {name}\n"
    return head + (f"\n## Provisioning\n\n{bullets}" if folders else "")


def put(path, content, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode:
        path.chmod(mode)
    return path


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Machine:
    def __init__(self, home, repository):
        self.home = home
        self.repository = repository

    def domain(self, name="club", files=None, *, provision=None, kinds=KINDS):
        root = self.repository / name
        put(root / "MANIFEST.md", manifest(name, **{kind: kind for kind in kinds}))
        for kind in kinds:
            (root / kind).mkdir(exist_ok=True)
        for relative, content in (files or {}).items():
            put(root / relative, content)
        with config.editing() as stored:
            config.branch(stored, "domains")[name] = {"path": str(root), "provision": provision}
        return root

    def call(self, *arguments):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = run(list(arguments))
        return Result(code, out.getvalue(), err.getvalue())

    def json(self, *arguments, code=0):
        result = self.call(*arguments, "--json")
        assert result.code == code, result
        return json.loads(result.out)

    def onboard(self, *harnesses):
        """With nothing of Crystalline's own, so that the folders hold only what domains ship."""
        for harness in harnesses:
            self.json("install", harness, "--skip-mcp", "--skip-hooks", "--skip-skills")

    def provision(self, *arguments, code=0):
        """The statuses by target, of whichever harness, and the notices as one text."""
        answer = self.json("provision", *arguments, code=code)
        actions = {each["target"]: each["status"] for row in answer["harnesses"] for each in row["actions"]}
        return actions, "\n".join(answer["notices"])

    def state(self):
        return self.json("provision", "status")["harnesses"][0]

    def hook(self):
        return [line for line in hook.answer("text").splitlines() if line.startswith("[crystalline]")]

    def files(self):
        """Everything in the home but Crystalline's own folders."""
        return {path: data for path, data in tree(self.home).items() if "/crystalline/" not in path}

    def read_json(self, relative):
        return json.loads((self.home / relative).read_text())
