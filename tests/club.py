"""The cast and the three domains that most tests use."""

from pathlib import Path

from django.test import Client

from crystalline_web.access.actions import accounts, domains, grants
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.facts import OPEN_TIER, VISITOR
from crystalline_web.accounts.models import Account

PASSWORD = "correct horse battery"
ROLES = {
    "admin": "admin",
    "chair": "editor",
    "treasurer": "editor",
    "member": "viewer",
    "guest": "none",
    "runner": "editor",
}
SECRET = "The zebra fund pays half of each member's first paperback, which is where the shelf money went."
ENGRAMS = {
    "club": {
        "Reading list": "This year the club reads Dune, then Solaris, and waits for the paperback of each.",
        "House rules": "Nobody may pick a book that no member has finished.",
    },
    "sci-fi": {
        "Dune sequels": "The shelf holds five sequels, of which only the first two are ever borrowed twice.",
    },
    "committee": {
        "Budget": SECRET,
    },
}


def engram_text(title, body, **keys):
    keys = {"type": "engram", "title": title, "permalink": title.lower().replace(" ", "-")} | keys
    keys = {"tags": "[books]", "status": "stable", "recorded_at": "2026-05-02"} | keys
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in keys.items()) + f"---\n\n{body}\n"


def manifest_text(name, reflection="on"):
    body = f"# {name}\n\n## Scope\n\n- What {name} knows\n\n## When to Use\n\n- Questions for {name}"
    return engram_text(name, body, type="manifest", permalink="manifest", reflection=reflection)


class Club:
    """`club` and `sci-fi` are shared, `committee` is private; all have Reflection on and no page yet."""

    def __init__(self, folder: Path):
        self.folder = folder
        for name, role in ROLES.items():
            accounts.add_account(self.owner, name, role=role, password=PASSWORD)
        for name, engrams in ENGRAMS.items():
            self.put(name, "MANIFEST.md", manifest_text(name))
            for title, body in engrams.items():
                self.put(name, title.lower().replace(" ", "-") + ".md", engram_text(title, body))
            private = name == "committee"
            domains.add_domain(
                self.owner, name, folder / name, private=private, owner="chair" if private else None
            )
        grants.set_member(self.owner, "committee", "treasurer", "editor")
        grants.set_reflection_grant(self.owner, "club", "guest", "contributor")

    @property
    def owner(self):
        return Caller.owner()

    def person(self, name):
        """One of the cast, or "visitor", in a browser, by the access of this moment."""
        return Caller.of(VISITOR, "browser") if name == "visitor" else Caller.named(name, "browser")

    def agent(self, name, **session):
        """The agent of one of the cast, of "owner" or of the "open" tier."""
        if name == "owner":
            return Caller.owner("mcp", Session(**session))
        if name == "open":
            return Caller.of(OPEN_TIER, "mcp", Session(**session))
        return Caller.named(name, "mcp", Session(**session))

    def run(self, domain="club"):
        return self.agent("runner", unattended=True, domain=domain)

    def client(self, name):
        client = Client()
        if name != "visitor":
            client.force_login(
                Account.objects.get(username=name), "django.contrib.auth.backends.ModelBackend"
            )
        return client

    def path(self, domain, relative):
        return self.folder / domain / relative

    def put(self, domain, relative, content):
        """An edit on disk."""
        path = self.path(domain, relative)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def bytes_on_disk(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
