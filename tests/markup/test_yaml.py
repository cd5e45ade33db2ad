import pytest

from crystalline_web.errors import TooLarge, Unreadable
from crystalline_web.markup import yaml12


def test_words_dates_and_ids_stay_text():
    text = "on: [No, 2026-05-02, 007, 12e34, '1', !!str 2, 3, -.5, true, ~, &a [x], *a]"
    expected = ["No", "2026-05-02", "007", "12e34", "1", "2", 3, -0.5, True, None, ["x"], ["x"]]
    assert yaml12.load(text) == {"on": expected}


@pytest.mark.parametrize("text", ["a: 1\na: 2", "a: 1\nb: &x [*x]", "a: 1\n[b]: 2", "a: 1\n---\nb: 2"])
def test_what_is_ambiguous_names_its_line(text):
    with pytest.raises(Unreadable) as caught:
        yaml12.load(text, first_line=5)
    assert caught.value.line == 6


@pytest.mark.parametrize("copies", [1, 9])
def test_aliases_neither_multiply_nor_nest_past_the_limit(copies):
    lines = [f"k{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * copies)}]" for n in range(40)]
    with pytest.raises(TooLarge):
        yaml12.load("\n".join(["k0: &a0 x", *lines]))


def test_deep_nesting_is_refused():
    with pytest.raises(TooLarge):
        yaml12.load("[" * 100_000)


@pytest.mark.parametrize(
    ("text", "cause"), [("a: 1\nb:\xa0two\nc: 3", "no-break space"), ("a:\n\tb: 2", "a tab indents")]
)
def test_a_space_that_is_none_is_named(text, cause):
    with pytest.raises(Unreadable, match=cause) as caught:
        yaml12.load(text)
    assert caught.value.line == 2
