from datetime import date

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from crystalline_web.errors import Invalid, TooLarge, Unreadable
from crystalline_web.markup import yaml12
from crystalline_web.markup.frontmatter import Document, dump

HEAD = """---
# about
title: No
status: draft  # ask legal
tags: [on, off]
people:
  # first
  - chair  # owns it
  - member
notes: |
  one

  two

empty:
nested: {a: [1, 2]}
"quoted key": 'x
  y'
on: é
# end
---
"""
FORMS = [
    HEAD + "Body\n",
    "\ufeff" + HEAD.replace("\n", "\r\n") + "Body\r\n",
    "\n\n---\ntitle: a\n...",
    "---\n  title: a\n  people:\n  - x\n---\n",
    '---\n{"title": "a", "tags": [b], empty: }\n---\n',
    "---\r\n---\r\n",
    "---\rtitle: a\r---\rBody\r",
    "Body alone",
    "",
]
scalars = st.none() | st.booleans() | st.integers(-9999, 9999) | st.floats(-1e20, 1e20) | st.text()
tricky = st.text("ab :#-'\"[]{},?&*!|>%@`\n01e._~", max_size=6) | st.sampled_from(["no", "Y", "2026-01-02"])
values = st.recursive(
    scalars | tricky, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky, inner, max_size=3)
)
keys = st.sampled_from(["title", "status", "tags", "people", "notes", "empty", "nested", "quoted key", "on"])


@given(st.text("-\r\n\ufeff a:."))
def test_parsing_loses_nothing(text):
    assert Document.parse(text).text == text


@given(values)
def test_every_reader_gets_back_what_was_dumped(value):
    assert yaml12.load(dump({"k": value})) == yaml.safe_load(dump({"k": value})) == {"k": value}


@settings(max_examples=300)
@given(st.sampled_from(FORMS), st.lists(st.tuples(keys | tricky, st.just(...) | values), max_size=4))
def test_an_edit_changes_its_key_alone(text, edits):
    document = Document.parse(text)
    expected = document.meta()
    for key, value in edits:
        if value is ...:
            expected.pop(key, None)
        else:
            expected[key] = value
        edited = document.without_key(key) if value is ... else document.with_key(key, value)
        document = Document.parse(edited.text)
        assert list(document.meta().items()) == list(expected.items())
        assert (document.body, document.bom) == (Document.parse(text).body, text.startswith("\ufeff"))
        if "\r\n" in text and document.head:
            assert "\n" not in document.text.replace("\r\n", "") or not document.body


@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("status", "stable", "draft", "stable"),
        ("tags", ["on", "b"], "[on, off]", '["on", b]'),
        ("people", ["chair", "guest"], "- member", "- guest"),
        ("title", "Deploy: step 2", "title: No", 'title: "Deploy: step 2"'),
        ("title", "No", "", ""),
        ("empty", 3, "empty:", "empty: 3"),
        ("day", date(2026, 5, 2), "# end\n", "# end\nday: 2026-05-02\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_is_a_one_line_diff(key, value, old, new, newline):
    edited = Document.parse(HEAD.replace("\n", newline)).with_key(key, value)
    assert edited.text == HEAD.replace(old, new).replace("\n", newline)


def test_frontmatter_comes_and_goes():
    document = Document.parse("\ufeffText\r\n").with_key("a", {"b": 1})
    assert document.text == "\ufeff---\r\na:\r\n  b: 1\r\n---\r\nText\r\n"
    assert document.body_line == 5
    assert document.without_key("a").text == "\ufeffText\r\n"


def test_a_body_never_becomes_frontmatter():
    body = "---\nreflection: forged\n---\n"
    for document in (Document.parse("").with_body(body), Document.parse("---\na: 1\n---\n" + body)):
        again = Document.parse(document.without_key("a").text)
        assert (again.meta(), again.body) == ({}, body)


def test_a_new_body_takes_the_files_line_ends():
    assert Document.parse("---\r\na: 1\r\n---").with_body("x\ny\n").text == "---\r\na: 1\r\n---\r\nx\r\ny\r\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [("---\na: 1\ntitle: Deploy: step 2\n---\n", 3), ("---\na: 1\n", 1), ("---\n- a\n---", 2)],
)
def test_broken_frontmatter_names_its_line(text, line):
    for attempt in (Document.parse(text).meta, lambda: Document.parse(text).with_key("a", 2)):
        with pytest.raises(Unreadable) as caught:
            attempt()
        assert caught.value.line == line


def test_a_key_that_others_refer_to_is_not_changed():
    with pytest.raises(Invalid, match="by hand"):
        Document.parse("---\na: &x 1\nb: *x\n---\n").with_key("a", 2)


def test_nesting_has_a_limit():
    value = "x"
    for _ in range(31):
        value = {"k": value}
    assert Document.parse("").with_key("k", value).meta() == {"k": value}
    with pytest.raises(TooLarge):
        Document.parse("").with_key("k", {"k": value})
