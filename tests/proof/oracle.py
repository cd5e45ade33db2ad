"""Who may have which marker word. It knows words and people, and nothing of sections, hashes or the Judge."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from crystalline_web.access import snapshot
from crystalline_web.access.facts import VISITOR
from tests.access.test_rule_model import reads_engrams, reads_pages

_MARKER = re.compile(r"marker\d+x")


def markers(text):
    return set(_MARKER.findall(text))


@dataclass
class Yes:
    page: str
    source: str
    giver: int
    released: set
    accounts: set = field(default_factory=set)
    github: set = field(default_factory=set)


class Oracle:
    """For the pages of `club`. `repositories` are the fake GitHub's own, by domain."""

    def __init__(self, repositories):
        self.repositories = repositories
        # The domain of each marker's engram.
        self.home = {}
        self.had = defaultdict(set)
        self.yeses = []

    def accounts(self, domain, reads):
        world = snapshot.current()
        return {one for one in (*world.accounts, VISITOR) if reads(world, one, world.domains[domain])}

    def github(self, domain):
        repository = self.repositories.get(domain)
        return {repository.owner, *repository.direct} if repository else set()

    def in_the_way(self, source):
        accounts = self.accounts("club", reads_pages) - self.accounts(source, reads_engrams)
        return accounts, self.github("club") - self.github(source)

    def passes(self, source):
        """`club` is shared, so the next account to be made reads it."""
        return not snapshot.current().domains[source].private and not any(self.in_the_way(source))

    def holds(self, yes):
        accounts, github = self.in_the_way(yes.source)
        return VISITOR in yes.accounts or (accounts <= yes.accounts and github <= yes.github)

    def open_markers(self):
        """Those that every reader of today may have, on the server and on the branch."""
        passing = set(filter(self.passes, set(self.home.values())))
        released = {marker for yes in self.yeses if self.holds(yes) for marker in yes.released}
        return released | {marker for marker, source in self.home.items() if source in passing}

    def say_yes(self, page, giver, question):
        """It releases what the question showed, and no more."""
        shown = markers(question.text)
        for source in (name for name in set(self.home.values()) if name in question.title):
            released = {marker for marker in shown if self.home[marker] == source}
            readers = self.accounts("club", reads_pages), self.github("club")
            self.yeses.append(Yes(page, source, giver, released, *readers))

    def wrote(self, page, writer, checked):
        """A yes that holds takes in what its giver writes."""
        for yes in self.yeses:
            if (yes.page, yes.giver) == (page, writer) and self.holds(yes):
                yes.released |= {marker for marker in checked if self.home[marker] == yes.source}

    def forget_yeses(self, page=None):
        self.yeses = [yes for yes in self.yeses if page not in (None, yes.page)]

    def time_passes(self):
        readers, released = self.accounts("club", reads_pages), self.open_markers()
        opening = {source: self.accounts(source, reads_engrams) for source in set(self.home.values())}
        for marker, source in self.home.items():
            self.had[marker] |= readers if marker in released else readers & opening[source]
        for yes in filter(self.holds, self.yeses):
            yes.accounts |= readers
            yes.github |= self.github("club")

    def allowed(self, readers):
        """What each of these readers may have."""
        return {marker for marker, had in self.had.items() if readers <= had or VISITOR in had}
