"""The index of either database, against plain sets."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crystalline_web.engrams import fulltext, index, sql
from crystalline_web.engrams.fulltext import Query, Table, fragments
from crystalline_web.engrams.fulltext.selection import All, Beginning, Either
from crystalline_web.engrams.fulltext.texts import Analysed
from crystalline_web.engrams.queries import finding
from tests.club import engram_text

TABLE = Table("trial")
# At the edges of blocks, and far apart. Each has the scope of its last digit.
ids = st.sampled_from([1, 2, 3, 4095, 4096, 4097, 8191, 8192, 2**31 + 5, 2**40])
words = st.sampled_from(["rye", "ryegrass", "oat", "c++", "東京", "東"])
scopes = st.sets(st.integers(1, 10), min_size=1)
conditions = st.recursive(
    words | words.map(Beginning),
    lambda inner: st.tuples(st.sampled_from([All, Either]), st.lists(inner, min_size=1, max_size=3)).map(
        lambda drawn: drawn[0](drawn[1])
    ),
    max_leaves=4,
)
steps = st.lists(st.dictionaries(ids, st.none() | st.lists(words, max_size=4)), max_size=4)


def scope_of(one):
    return one % 10 + 1


def meets(tokens, condition):
    if isinstance(condition, Beginning):
        return any(token.startswith(condition) for token in tokens)
    if isinstance(condition, str):
        return condition in tokens
    return (all if isinstance(condition, All) else any)(meets(tokens, part) for part in condition)


@pytest.fixture
def table(db):
    TABLE.create()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(steps, conditions | st.just(All()), scopes, st.sets(ids, max_size=2), st.none() | ids)
def test_it_finds_what_the_texts_hold_now(table, steps, condition, scopes, without, last):
    for scope in range(1, 11):
        TABLE.clear(scope)
    assert sql.rows(f"SELECT * FROM trial{'_postings' * sql.is_postgres()}") == []
    texts = {}
    for step in steps:
        TABLE.put(Analysed(one, scope_of(one), new, body=" ".join(new)) for one, new in step.items() if new)
        for one in (one for one, new in step.items() if not new):
            TABLE.remove(scope_of(one), [one])
        texts |= step
    seen = (one for one in texts if texts[one] and scope_of(one) in scopes and one not in without)
    expected = sorted(
        (one for one in seen if one <= (last or one) and meets(texts[one], condition)), reverse=True
    )
    selection = TABLE.select(scopes, without, last)
    assert (selection.ids(condition), selection.ids(condition, 2)) == (expected, expected[:2])
    assert (selection.count(condition), selection.count(condition, 2)) == (len(expected), len(expected[:2]))
    assert selection.ids(condition, 2, ["oat"]) == [one for one in expected if "oat" in texts[one]][:2]
    stored = {text.id: text.opening.split() for text in selection.fetch(expected)}
    assert stored == {one: texts[one] for one in expected}


def test_an_id_that_a_restored_database_gives_out_again_is_not_in_its_former_scope(table):
    TABLE.put([Analysed(1, 1, ["rye"])])
    with transaction.atomic():
        TABLE.put([Analysed(2, 1, ["rye"])])
        assert TABLE.select([1]).ids("rye") == [2, 1]
        transaction.set_rollback(True)
    TABLE.put([Analysed(2, 2, ["rye"]), Analysed(3, 1, ["rye"])])
    assert TABLE.select([1]).ids("rye") == [3, 1]


@pytest.mark.parametrize(("offset", "count_to", "total"), [(0, None, 350), (0, 200, 200), (290, 200, 301)])
def test_counting_may_stop_once_it_is_known_that_more_follow(table, offset, count_to, total):
    TABLE.put(fulltext.Text(one, 1, "", "rye") for one in range(1, 351))
    found = fulltext.search(TABLE.select([1]), Query.parse("rye"), offset=offset, count_to=count_to)
    assert (found.total, len(found.hits)) == (total, 10)


def test_a_table_of_the_first_format_is_converted_whole(db):
    if sql.is_postgres():
        columns = (
            'rowid bigint PRIMARY KEY, boost float8, tokens text[] COLLATE "C", title text, keywords text'
        )
        sql.rows(f"CREATE TABLE trial ({columns}, body text) WITH (toast_tuple_target = 128)")
        sql.rows("CREATE INDEX ON trial USING gin (tokens)")
    else:
        columns = "title UNINDEXED, keywords UNINDEXED, body UNINDEXED, boost UNINDEXED, tokens"
        options = "tokenize = \"ascii tokenchars '_+#'\", detail = none, columnsize = 0"
        sql.rows(f"CREATE VIRTUAL TABLE trial USING fts5({columns}, {options})")
    for one, scope, word in [(1, 1, "rye"), (2, 2, "rye"), (5000, 1, "rye"), (1 << 20 | 1, 1, "oat")]:
        tokens, body = (
            [word, f"d_{scope}"],
            " x" * 4000 * (one == 5000) + f" {word} " * (1 + 49 * (one == 5000)),
        )
        row = one << 20 | scope, tokens if sql.is_postgres() else " ".join(tokens), "", "", body, 1.0
        sql.insert("trial", "rowid, tokens, title, keywords, body, boost", [row])
    TABLE.convert()

    def found(word, *scopes):
        return [one for one, _ in fulltext.search(TABLE.select(scopes), Query.parse(word)).hits]

    assert (found("rye", 1), found("rye", 2), found("oat", 1, 2)) == ([5000, 1], [2], [1 << 20 | 1])
    TABLE.remove(1, [5000])
    assert found("rye", 1, 2) == [1, 2]


@pytest.mark.parametrize("many", [1, 2000])
def test_a_part_of_a_title_follows_each_change(club, monkeypatch, many):
    def found(part):
        hits = finding.search(club.person("member"), part, search_type="title")["hits"]
        return sorted(hit["title"] for hit in hits)

    monkeypatch.setattr(fragments, "_MANY", many)
    club.put("club", "a.md", engram_text("Sourdough (50%) für Große", "x"))
    club.put("club", "b.md", engram_text("Dourdou ough", "x"))
    club.put("committee", "c.md", engram_text("Sourdough", "x"))
    index.sync()
    for part in ("ourdough", "GROSS (50%", "fu\u0308r", "ü"):
        assert found(part) == ["Sourdough (50%) für Große"]
    club.put("club", "a.md", engram_text("Barley", "x"))
    index.sync()
    assert (found("ourdough"), found("arle")) == ([], ["Barley"])
    (club.owner.domain("club").root / "a.md").unlink()
    index.sync()
    assert found("arle") == []
