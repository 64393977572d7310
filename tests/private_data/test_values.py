import json
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from lab.lifecycle.private_data.values import Values

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def within(private, texts):
    with closing(Values()) as values:
        values.add(private)
        values.seal()
        return values.within(texts)


# Two letters, so that values share long beginnings and texts nearly match.
@seeded
@given(
    st.lists(st.text("ab", min_size=6, max_size=12), max_size=40),
    st.lists(st.text("ab", min_size=7, max_size=40)),
)
def test_the_search_agrees_with_a_plain_one(private, texts):
    expected = {text for text in texts if any(each in text for each in private if len(each) >= 8)}
    assert within(private, texts) == expected


@seeded
@given(st.text(min_size=8).filter(lambda text: len(text.strip()) >= 8), st.integers(0, 4), st.booleans())
def test_any_value_is_found_under_layers_of_json(value, layers, ascii_only):
    text = f"<{value}>"
    for _ in range(layers):
        text = json.dumps({"inner": text}, ensure_ascii=ascii_only)
    assert within([value], [text]) == {text}


def test_a_value_is_found_at_every_position_around_the_end_of_a_window():
    for before in range(65_536 - 20, 65_536 + 10):
        assert within(["12345678"], ["." * before + "12345678"]), before


def test_a_value_is_not_put_together_from_two_cells():
    assert within(["abcdefghabcdefgh"], ["--abcdefgh", "abcdefgh--"]) == set()


def test_among_many_values_exactly_the_present_ones_are_found():
    emails = [f"customer{number}@example.com" for number in range(6000)]
    assert within(emails[::2], [f"to {each}!" for each in emails]) == {f"to {each}!" for each in emails[::2]}
