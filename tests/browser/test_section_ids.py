"""The whole-page editor shows no id line, and no way of editing parts a section from its id."""

import re

from playwright.sync_api import expect

from reflection.actions import threads
from tests.reflection.pages import read, section, write

EDIT = "/d/club/reflection-edit/dune.md"
ONE, TWO, THREE = "## Notes\n\nFirst words.\n\n", "## Notes\n\nSecond words.\n\n", "## Last\n\nThird words.\n"
PAGE = f"# Dune\n\n```\n## Last\n<!-- r:abcd1234 -->\n```\n\n{ONE}{TWO}{THREE}"
SELECT = """(field, [words, collapsed]) => {
    const at = field.value.lastIndexOf(words);
    if (at < 0) throw new Error(`no ${words}`);
    field.focus();
    field.setSelectionRange(at, collapsed ? at : at + words.length);
}"""
# Steps, and then each section that has an id: its old place, its heading and its first word.
EDITS = [
    ([], "0 Notes First, 1 Notes Second, 2 Last Third"),
    (["select Last", "type End", "select Third", "type New"], "0 Notes First, 1 Notes Second, 2 End New"),
    (["select ## Last\n", "type ## End\n"], "0 Notes First, 1 Notes Second, 2 End Third"),
    ([f"select {ONE}", "press Delete"], "1 Notes Second, 2 Last Third"),
    ([f"select {TWO}", "press Backspace"], "0 Notes First, 2 Last Third"),
    ([f"select {TWO}", "press Delete", "press Control+z"], "0 Notes First, 1 Notes Second, 2 Last Third"),
    (["select ## Last\n", "press Delete"], "0 Notes First, 1 Notes Second"),
    ([f"before {ONE}", "type ## Notes\n\nMore.\n\n"], "0 Notes First, 1 Notes Second, 2 Last Third"),
    (
        [f"select {TWO}", "press Control+x", f"before {ONE}", "press Control+v"],
        "1 Notes Second, 0 Notes First, 2 Last Third",
    ),
    (
        [f"select {THREE}", "press Control+c", f"before {ONE}", "press Control+v"],
        "0 Notes First, 1 Notes Second, 2 Last Third",
    ),
    (
        [
            "press Control+a",
            "press Control+c",
            "elsewhere Notes>Other words>text Last>End",
            "press Control+v",
        ],
        "0 Other First, 1 Other Second, 2 End Third",
    ),
]


def perform(page, steps):
    field = page.get_by_label("Markdown")
    field.focus()
    for verb, _, words in (step.partition(" ") for step in steps):
        if verb in ("select", "before"):
            field.evaluate(SELECT, [words, verb == "before"])
        elif verb == "elsewhere":
            text = page.evaluate("navigator.clipboard.readText()")
            for change in words.split():
                text = text.replace(*change.split(">"))
            page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        else:
            getattr(page.keyboard, verb)(words)


def test_each_id_follows_its_section_through_any_edit(browse, club):
    write(club.person("chair"), markdown=PAGE)
    ids = [one.id for one in read(club, "chair").sections[1:]]
    page = browse("chair", EDIT, permissions=["clipboard-read", "clipboard-write"]).page
    field = page.get_by_label("Markdown")
    for steps, expected in EDITS:
        page.evaluate("localStorage.clear()")
        page.goto(EDIT)
        expect(field).to_have_value(PAGE)
        perform(page, steps)
        for _ in ("as typed", "as a draft"):
            assert field.input_value().count("<!--") == 1, steps
            sent = field.evaluate("(field) => new FormData(field.form).get('text')")
            found = re.findall(r"## (\w+)\n<!-- r:(\w+) -->\n\n(\w+)", sent)
            assert ", ".join(f"{ids.index(id_)} {name} {word}" for name, id_, word in found) == expected, (
                steps
            )
            assert sent.count("<!--") == len(found) + 1, steps
            page.reload()


def test_a_renamed_and_rewritten_section_keeps_its_sources_and_threads(browse, club):
    write(club.person("chair"), markdown=PAGE, sources={"Last": ["reading-list"]})
    before = section(club, "chair", "Last")
    threads.open_thread(club.person("member"), "club", "dune.md", "Why?", section=before.id)
    page = browse("chair", EDIT).page
    perform(
        page, ["select Last", "type End", "select Third words", "type Nothing of that", "press Control+s"]
    )
    expect(page.locator(".part", has_text="Nothing of that")).to_contain_text("Why?")
    after = section(club, "chair", "End")
    assert (after.id, after.sources) == (before.id, before.sources)
