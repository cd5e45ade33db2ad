from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reflection.actions import pages
from tests.club import SECRET
from tests.fluid import scene
from tests.reflection.pages import LINE, edit_on_disk, items, newcomer, read, section, shared, write

EDIT = "/d/club/reflection-edit/dune.md"


class Form(HTMLParser):
    """What a browser would send for the form that has this field."""

    def __init__(self, response, field="text"):
        super().__init__()
        self.forms, self.textarea = [{}], None
        self.feed(response.content.decode())
        self.values = next(form for form in self.forms if field in form)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self.forms.append({})
        elif tag == "textarea":
            self.textarea = given["name"]
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.forms[-1].setdefault(given["name"], []).append(given.get("value") or "")

    def handle_data(self, data):
        if self.textarea:
            self.forms[-1][self.textarea], self.textarea = data.removeprefix("\n").replace("\n", "\r\n"), None

    def replacing(self, old, new):
        assert old in self.values["text"]
        return self.values | {"text": self.values["text"].replace(old, new)}


@pytest.fixture
def paperback(club):
    return f"{EDIT}?section={scene.dune(club)}"


@pytest.fixture
def chair(club):
    return club.client("chair")


def test_saving_what_was_opened_changes_no_byte(club, paperback, chair):
    before = club.bytes_on_disk()
    for url in (EDIT, paperback):
        assert chair.post(url, Form(chair.get(url)).values).status_code == 302
    assert club.bytes_on_disk() == before


def test_a_conflict_shows_both_texts_and_keeps_their_other_changes(club, paperback, chair):
    mine = Form(chair.get(EDIT)).replacing("the reprint", "my copy")
    edit_on_disk(club, "the reprint", "their copy")
    edit_on_disk(club, "the spring", "the autumn")
    before = club.bytes_on_disk()
    answer = chair.post(EDIT, mine)
    assert answer.status_code == 409 and b"their copy" in answer.content
    assert club.bytes_on_disk() == before
    assert chair.post(EDIT, Form(answer).values).status_code == 302
    body = read(club, "chair").body
    assert "my copy" in body and "the autumn" in body
    assert section(club, "chair", "Paperback").sources


def test_a_section_that_was_removed_meanwhile_can_be_added_again(club, paperback, chair):
    mine = Form(chair.get(paperback)).replacing("the reprint", "my copy")
    write(club.person("treasurer"), operation="remove_section", section="Paperback")
    answer = chair.post(paperback, mine)
    assert answer.status_code == 409
    assert chair.post(paperback, Form(answer).values).status_code == 302
    assert "my copy" in section(club, "chair", "Paperback").text


def test_text_outlives_a_move_or_the_deletion_of_its_page(club, paperback, chair):
    mine = Form(chair.get(paperback)).replacing("the reprint", "my copy")
    pages.move_page(club.person("chair"), "club", "dune.md", "old.md")
    chair.post(paperback, mine, follow=True)
    assert "my copy" in read(club, "chair", "old.md").body
    pages.delete_page(club.person("chair"), "club", "old.md")
    assert "my copy" in Form(chair.post(paperback, mine)).values["text"]


def test_a_save_keeps_what_is_withheld_from_the_writer(club, paperback):
    scene.cite_committee_on_disk(club)
    guest = club.client("guest")
    assert guest.post(EDIT, Form(guest.get(EDIT)).replacing("spring", "autumn")).status_code == 302
    assert SECRET in read(club, "chair").body and "autumn" in read(club, "chair").body


def test_only_the_ticked_box_for_todays_readers_is_a_yes(club, paperback, chair):
    cited = Form(chair.get(paperback)).replacing("reprint.", f"reprint. {LINE}")
    question = Form(
        chair.post(paperback, cited | {"source": "crystalline://committee/budget"}), "basis"
    ).values
    before = club.bytes_on_disk()
    assert b"The box was not ticked" in chair.post(paperback, question).content
    newcomer(club)
    again = chair.post(paperback, question | {"share": "yes"})
    assert b"changed since the person was asked" in again.content and b"the 7 accounts" in again.content
    assert club.bytes_on_disk() == before
    assert chair.post(paperback, Form(again, "basis").values | {"share": "yes"}).status_code == 302
    assert LINE in read(club, "newcomer").body


def test_the_review_asks_again_when_the_readers_changed(club, paperback, chair):
    scene.cite_committee_on_disk(club)
    url = f"/d/club/reflection-share/dune.md?section={scene.WIDE}"
    question = Form(chair.get(url), "basis").values
    assert b"The box was not ticked" in chair.post(url, question).content
    newcomer(club)
    assert b"changed since the person was asked" in chair.post(url, question | {"share": "yes"}).content
    assert SECRET not in read(club, "member").body
    assert "source_too_wide" in [item["what"] for item in items(club)]


def test_copied_text_on_a_new_page_is_asked_about(club, chair):
    answer = chair.post("/d/club/reflection-new", {"title": "Money", "text": SECRET})
    assert b"It repeats committee:budget" in answer.content
    assert not club.path("club", "reflections/money.md").exists()


def test_a_restore_is_a_write_like_any_other(club, paperback, chair):
    edit = {
        "operation": "append",
        "content": f"## Money\n\n{LINE}",
        "sources": {"Money": ["committee:budget"]},
    }
    shared(club.person("treasurer"), **edit)
    write(club.person("treasurer"), operation="remove_section", section="Money")
    newcomer(club)
    assert b"walrus" not in club.client("newcomer").get("/d/club/reflection-history/dune.md").content
    url = "/d/club/reflection-restore/dune.md?version=2"
    question = Form(chair.post(url, Form(chair.get(url), "checksum").values), "basis").values
    assert LINE not in read(club, "chair").body
    chair.post(url, question | {"share": "yes"})
    assert LINE in read(club, "newcomer").body


def test_the_same_file_can_be_pasted_twice_and_a_program_never(club, paperback):
    def paste(name):
        data = {"file": SimpleUploadedFile(name, b"Notes"), "path": "books/dune.md"}
        return club.client("guest").post("/d/club/reflection-upload", data)

    assert paste("My notes.TXT").json() == paste("My notes.TXT").json()
    assert paste("My notes.TXT").json()["markdown"].startswith("[my-notes](../assets/my-notes-")
    assert paste("page.html").status_code == 422


def test_a_refused_text_comes_back_in_the_editor(club, paperback, chair):
    deep = ">" * 100
    answer = chair.post(paperback, Form(chair.get(paperback)).replacing("The club", deep))
    assert answer.status_code == 413 and deep in Form(answer).values["text"]
