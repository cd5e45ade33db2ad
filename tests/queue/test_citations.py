"""The flag that says where the queue looks for sources that moved on."""

from importlib import import_module

import pytest
from django.db.models import F

from crystalline_web.access.actions import domains
from crystalline_web.engrams import index
from reflection.models import Citation
from tests.club import manifest_text
from tests.queue.scene import put_engram, whats
from tests.reflection.pages import DUNE, shared, write


@pytest.fixture
def club(club):
    write(club.agent("chair"), markdown=DUNE)
    shared(club.agent("chair"), sources={"Paperback": ["sci-fi:dune-sequels", "reading-list"]})
    return club


def flagged():
    return sorted(Citation.objects.filter(stale=True).values_list("engram", flat=True))


def test_it_outlasts_a_write_of_the_page_and_a_new_index(club):
    put_engram(club, "reading-list.md", "Reading list", "Nothing.")
    assert flagged() == ["reading-list"]
    write(club.person("chair"), operation="append", content="## Dates\n\nIn May.")
    assert flagged() == ["reading-list"]
    index.sync(wipe=True)
    assert flagged() == ["reading-list"]


def test_a_name_that_passes_to_another_domain_flags_what_that_one_lacks(club):
    domains.remove_domain(club.owner, "sci-fi")
    assert "source_unavailable" in whats(club, club.owner) and flagged() == []
    club.put("another", "MANIFEST.md", manifest_text("sci-fi", "off"))
    domains.add_domain(club.owner, "sci-fi", club.folder / "another")
    assert "source_missing" in whats(club, club.owner)


def test_the_upgrade_flags_what_had_changed_before_it(club):
    put_engram(club, "dune-sequels.md", "Dune sequels", "Six by now.", "sci-fi")
    Citation.objects.update(stale=False)
    import_module("reflection.migrations.0003_stale_citations").flag()
    assert (flagged(), whats(club)) == (["dune-sequels"], ["source_changed"])


def test_a_full_sync_sets_every_flag_right(club):
    club.path("sci-fi", "dune-sequels.md").unlink()
    index.sync()
    Citation.objects.update(stale=~F("stale"))
    index.sync(full=True)
    assert (flagged(), whats(club)) == (["dune-sequels"], ["source_missing"])
