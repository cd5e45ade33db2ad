"""The bytes that may leave, when the folder is odd or changes while it is read."""

import pytest

from crystalline_web import limits
from reflection import index
from reflection.actions import threads
from reflection.outgoing import outgoing
from tests.backup.scenes import share_the_line
from tests.club import SECRET
from tests.reflection.pages import DUNE, edit_on_disk, newcomer, write

THREADS = "reflections/dune.threads.md"
BROKEN_THREAD = "\n## t-broken\n\nquote: the walrus fund\n"


def judged(club):
    return outgoing(club.owner.domain("club"))


def after(monkeypatch, name, change):
    """Run `change` each time that this function of the index returns."""
    plain = getattr(index, name)
    monkeypatch.setattr(index, name, lambda *arguments: (plain(*arguments), change())[0])


def outgrow_the_line(club):
    """The line is off the page and still in its baseline, and someone has come who may not read it."""
    write(club.person("chair"), operation="remove_section", section="Paperback")
    newcomer(club)


@pytest.fixture
def dune(local):
    write(local.person("chair"), markdown=DUNE)
    return local


def test_a_domain_that_never_had_a_page_has_not_lost_its_folder(local):
    assert not local.path("club", "reflections").exists()
    assert judged(local).files == {}


def test_a_file_over_the_limit_stays_here(dune, monkeypatch):
    monkeypatch.setattr(limits, "ATTACHMENT_BYTES", 5000)
    dune.put("club", "reflections/assets/fits.png", "x" * 5000)
    dune.put("club", "reflections/assets/large.png", "x" * 5001)
    assert set(judged(dune).assets) == {"assets/fits.png"}


@pytest.mark.parametrize("path", ["dune.md", "new.md"])
def test_text_that_arrives_after_the_sync_is_judged(dune, monkeypatch, path):
    after(monkeypatch, "sync", lambda: dune.put("club", f"reflections/{path}", f"# Late\n\n{SECRET}\n"))
    found = judged(dune)
    assert found.held[path] == "a section is too wide"
    assert path not in found.files


def test_a_page_that_comes_and_goes_meanwhile_is_left_out(dune, monkeypatch):
    place = dune.path("club", "reflections/brief.md")
    after(monkeypatch, "sync", lambda: place.write_text("# Brief\n"))
    after(monkeypatch, "read", lambda: place.unlink(missing_ok=True))
    assert set(judged(dune).files) == {"dune.md"}


def test_the_hold_of_an_unreadable_block_says_so(dune):
    share_the_line(dune)
    edit_on_disk(dune, "sources:", "sources: [")
    assert judged(dune).held["dune.md"] == "its block cannot be read"


def test_with_nothing_foreign_the_companions_go_byte_for_byte(dune):
    dune.put("club", THREADS, "# Threads\n" + BROKEN_THREAD)
    baseline = dune.put("club", "reflections/.reflected/dune.md", "<!-- r:_top -->\r\n# Dune\r\n")
    found = judged(dune).files
    assert found["dune.threads.md"] == dune.path("club", THREADS).read_bytes()
    assert found[".reflected/dune.md"] == baseline.read_bytes()


def test_leaving_old_text_out_makes_up_no_threads_file(dune):
    share_the_line(dune)
    outgrow_the_line(dune)
    found = judged(dune).files
    assert set(found) == {"dune.md", ".reflected/dune.md"}
    assert b"walrus" not in found[".reflected/dune.md"]


@pytest.mark.parametrize("twin", ["readable, after it", "unreadable, before it"])
def test_a_skipped_thread_does_not_leave_under_the_id_of_an_open_one(dune, twin):
    threads.open_thread(dune.person("member"), "club", "dune.md", "Why spring?", section="_top")
    share_the_line(dune)
    outgrow_the_line(dune)
    title, mark, rest = dune.path("club", THREADS).read_text().partition("## t-")
    thread = mark + rest
    quoting = thread.replace("```yaml\n", "```yaml\nquote: the walrus fund\n")
    both = thread + quoting if twin == "readable, after it" else quoting.replace("status: open", "[") + thread
    dune.put("club", THREADS, title + both)
    assert judged(dune).files["dune.threads.md"].decode() == title + thread
