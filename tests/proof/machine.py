"""The steps of a random story about the pages of `club`. Each gives the markers that it may remove."""

import re
from contextlib import suppress

from crystalline_web.access.actions import accounts, domains, grants, settings
from crystalline_web.engrams import index
from crystalline_web.errors import Refusal
from crystalline_web.markup.frontmatter import Document
from reflection.actions import files, sharing, threads
from reflection.actions import pages as page_actions
from reflection.actions.settle import settle
from reflection.actions.write import Edit, write_page
from reflection.backup.actions import push, restore
from reflection.format import paths
from reflection.models import Yes
from reflection.queries import history, pages
from reflection.question import NeedsYes
from tests.club import engram_text
from tests.proof.oracle import Oracle, markers
from tests.reflection.pages import DUNE, items

CURATORS = ("chair", "treasurer")


class Story:
    """On a server without GitHub."""

    # How often each step is taken.
    STEPS = {"cite": 5, "copy_engram": 2, "rearrange": 7, "remove": 2, "restore_version": 2, "comment": 3}
    STEPS |= {"move": 1, "delete": 1, "settle": 1, "share": 2, "remove_source": 1, "take_back": 1}
    STEPS |= {"arrive_on_disk": 2, "edit_on_disk": 3, "wipe": 1}
    STEPS |= {"join": 4, "grant": 2, "disable": 1, "membership": 1, "visibility": 1, "anonymous": 1}

    def __init__(self, club, random, repositories=None):
        self.club, self.random, self.pick = club, random, random.choice
        self.oracle, self.joined = Oracle(repositories or {}), []
        self.folder = club.path("club", "reflections")
        write_page(club.owner, "club", "dune.md", Edit(markdown=DUNE))

    def paths(self):
        return sorted(path.name for path in self.folder.glob("*.md") if paths.is_page(path.name))

    def page(self):
        return self.pick(self.paths() or ["dune.md"])

    def writer(self, names=None):
        name = self.pick(names or [*CURATORS, "guest", "guest", "run", *self.joined[-2:]])
        return self.club.run() if name == "run" else self.pick([self.club.person, self.club.agent])(name)

    def engram(self, source=None):
        """A new one, with its marker and its text."""
        marker, source = (
            f"marker{len(self.oracle.home)}x",
            source or self.pick(["committee"] * 3 + ["sci-fi"]),
        )
        text = " ".join([marker, *(f"word{len(self.oracle.home)}n{number}" for number in range(12))]) + "."
        self.oracle.home[marker] = source
        self.club.put(source, f"{marker}.md", engram_text(marker, text))
        index.sync()
        return marker, source, text

    def write(self, caller, path, new=(), **edit):
        """The person says yes to most questions."""
        checked = self.oracle.open_markers() | set(new)
        try:
            write_page(caller, "club", path, Edit(**edit))
        except NeedsYes as asked:
            if self.random.random() < 0.2:
                raise
            write_page(caller, "club", path, Edit(**edit), basis=asked.question.basis)
            self.oracle.say_yes(path, caller.reader, asked.question)
        self.oracle.wrote(path, caller.reader, checked)

    def section(self, caller, path):
        shown = [one for one in pages.read_page(caller, "club", path).sections if not one.withheld]
        return self.pick([one for one in shown if markers(one.text)] or shown or [None])

    # Writes

    def cite(self):
        (marker, source, _), caller = self.engram(), self.writer(CURATORS)
        heading = f"All about {marker}"
        text = f"## {heading}\n\nSo says {marker}.\n\nSee it here ![](assets/{marker}.png)\n"
        path, sources = self.pick([self.page(), self.page(), "more.md"]), {heading: [f"{source}:{marker}"]}
        self.write(caller, path, [marker], operation="append", content=text, sources=sources)
        files.write_file(caller, "club", f"{marker}.png", marker.encode())

    def copy_engram(self):
        (marker, _, text), caller = self.engram("committee"), self.writer(CURATORS)
        # Only one who reads an engram can copy it, and a write is compared with nothing else.
        caller.domain("committee")
        self.write(caller, self.page(), [marker], operation="append", content=text)

    def rearrange(self):
        """Move or copy a paragraph, split a section, merge two, or drop the id lines."""
        caller, path = self.writer(), self.page()
        blocks = pages.read_page(caller, "club", path).body.strip().split("\n\n")
        at, to = self.random.randrange(len(blocks)), self.random.randrange(len(blocks)) + 1
        bare = re.sub(r"^#+ |\n<!--.*", "", blocks[at])
        match self.pick(["move", "copy", "split", "merge", "unmark"]):
            case "move":
                blocks[at] = blocks[at] if bare != blocks[at] else ""
                blocks.insert(to, bare)
            case "copy":
                blocks.insert(to, bare)
            case "split":
                blocks.insert(to, f"## Part {self.random.randrange(1000)}")
            case "merge":
                blocks[at] = bare
            case "unmark":
                blocks = [re.sub(r"\n<!-- r:.*", " renamed", block) for block in blocks]
        self.write(caller, path, markdown="\n\n".join(filter(None, blocks)) + "\n")

    def remove(self):
        caller, path = self.writer(), self.page()
        if section := self.section(caller, path):
            self.write(caller, path, operation="remove_section", section=section.id)
        return section and markers(section.text)

    def restore_version(self):
        caller, path = self.writer(), self.page()
        shown = markers(pages.read_page(caller, "club", path).body)
        self.write(caller, path, version=self.pick(history.versions(caller, "club", path)).number)
        return shown

    def comment(self):
        caller, path = self.writer(["member", "chair"]), self.page()
        if section := self.section(caller, path):
            quote = self.pick(["", *re.findall(r"So says \w+", section.text)][-2:])
            threads.open_thread(caller, "club", path, "Why?", section=section.id, quote=quote)

    def move(self):
        path, to = self.page(), f"page-{self.random.randrange(1000)}.md"
        page_actions.move_page(self.writer(), "club", path, to)
        for yes in self.oracle.yeses:
            yes.page = to if yes.page == path else yes.page

    def delete(self):
        caller, path = self.writer(), self.page()
        shown = markers(pages.read_page(caller, "club", path).body)
        if len(self.paths()) > 1:
            page_actions.delete_page(caller, "club", path)
            self.oracle.forget_yeses(path)
        return shown

    def settle(self):
        settle(self.writer(), "club", self.page())

    # The Review

    def share(self):
        for item in items(self.club, name := self.pick(CURATORS))[:1]:
            caller, where = self.club.person(name), ("club", item["path"], item["section"] or "")
            question = sharing.share_question(caller, *where)
            sharing.disclose(caller, *where, question.basis)
            self.oracle.say_yes(item["path"], caller.reader, question)

    def remove_source(self):
        for item in items(self.club)[-1:]:
            sharing.remove_source_with_text(
                self.club.person("chair"), "club", item["path"], item["section"] or ""
            )
            return markers(item["text"])
        return None

    def take_back(self):
        for pk in Yes.objects.values_list("id", flat=True):
            sharing.take_back(self.club.owner, "club", pk)
        self.oracle.forget_yeses()

    # On disk

    def arrive_on_disk(self):
        (marker, source, _), place = self.engram(), self.folder / self.page()
        document, key = Document.parse(place.read_text()), f"d15c{len(self.oracle.home):04}"
        block = document.meta().get("reflection", {}) | {key: {"sources": [f"{source}:{marker}"]}}
        added = f"\n## All about {marker}\n<!-- r:{key} -->\n\nSo says {marker}.\n"
        place.write_text(document.with_key("reflection", block).text + added)

    def edit_on_disk(self):
        place, slip = self.folder / self.page(), self.pick(["copy", "split", "merge", "unmark"])
        document = Document.parse(place.read_text())
        if slip == "copy":
            body = f"{document.body}\n{self.engram('committee')[2]}\n"
        else:
            pattern, text = {
                "split": (r"\n(?=So says)", "\n## Split\n\n"),
                "merge": (r"## (All about \w+)\n<!--.*", r"\1"),
                "unmark": (r"\n<!-- r:.*", " renamed"),
            }[slip]
            body = re.sub(pattern, text, document.body, count=self.pick([1, 2]))
        place.write_text(document.head + body)

    def wipe(self):
        index.sync(wipe=True)
        self.oracle.forget_yeses()

    # Access

    def join(self):
        self.joined.append(name := f"newcomer-{len(self.joined)}")
        accounts.add_account(self.club.owner, name, role=(role := self.pick(["editor", "editor", "none"])))
        if role == "none":
            grants.set_reflection_grant(self.club.owner, "club", name, "contributor")

    def grant(self):
        try:
            grants.remove_reflection_grant(self.club.owner, "club", "guest")
        except Refusal:
            grants.set_reflection_grant(self.club.owner, "club", "guest", "contributor")

    def disable(self):
        person = self.club.person(self.pick(["guest", *self.joined])).account
        accounts.set_enabled(self.club.owner, person.name, not person.active)

    def membership(self):
        name = self.pick(["treasurer", *self.joined])
        try:
            grants.remove_member(self.club.owner, "committee", name)
        except Refusal:
            grants.set_member(self.club.owner, "committee", name, "editor")

    def visibility(self):
        private = not self.club.owner.domain("sci-fi").private
        domains.set_visibility(self.club.owner, "sci-fi", private=private, owner="chair" if private else None)

    def anonymous(self):
        settings.set_setting(self.club.owner, "auth.anonymous", not self.club.owner.snapshot.anonymous)


class TeamStory(Story):
    """With all three domains on the fake GitHub."""

    STEPS = Story.STEPS | {"membership": 0, "anonymous": 0, "back_up": 5, "collaborator": 3, "lose_page": 1}

    def __init__(self, team, random):
        team.add("club", "sci-fi", "committee")
        super().__init__(
            team, random, {"club": team.books, "sci-fi": team.books, "committee": team.committee}
        )

    def _change_collaborators(self, *, silently):
        repository = self.pick([self.club.books, self.club.books, self.club.committee])
        login, github = f"outsider-{self.random.randrange(3)}", self.club.github
        leaves = github.user(login) in repository.direct
        (github.remove_collaborator if leaves else github.add_collaborator)(
            repository, login, silently=silently
        )
        return repository, github.user(login)

    def collaborator(self):
        self._change_collaborators(silently=False)
        self.club.work()

    def back_up(self):
        """Now and then, just after a change of which the webhook comes late."""
        changed = self._change_collaborators(silently=True) if self.random.random() < 0.3 else None
        push.back_up_now(self.club.owner, "club")
        if changed:
            self.club.github.announce("member-added", changed[0], member=changed[1].json())
            self.club.work()

    def lose_page(self):
        """It comes back from the branch as it was last backed up, or not at all."""
        if len(self.paths()) < 2:
            return None
        lost = markers((self.folder / (path := self.page())).read_text())
        for name in paths.with_companions(path):
            (self.folder / name).unlink(missing_ok=True)
        index.sync()
        self.oracle.forget_yeses(path)
        with suppress(Refusal):
            restore.restore(self.club.owner, "club")
        return lost
