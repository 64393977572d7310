from typing import Annotated, Any, Literal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.core.errors import InputError
from lab.definition.documents import load_document, mistake


class Shell(msgspec.Struct, frozen=True, tag_field="engine", tag="shell"):
    run: tuple[str, ...]
    workers: Annotated[int, msgspec.Meta(ge=1)] = 1


class Spark(msgspec.Struct, frozen=True, tag_field="engine", tag="spark"):
    config: dict[str, str] = {}
    streaming: bool = False
    other: Any = None


class Plan(msgspec.Struct, frozen=True):
    version: Literal[1]
    steps: dict[str, Shell | Spark] = {}


CLEAN = "version: 1\nsteps:\n  café:\n    engine: shell\n    run: [python, 3.10]\n"
PLAN = Plan(1, {"café": Shell(("python", "3.10"))})


@pytest.mark.parametrize(
    "content",
    [
        *(
            CLEAN.encode(encoding)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        f"---\n# a comment\n{CLEAN}---\n",
        CLEAN.replace("1\n", '"1"\n', 1),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, content):
    assert load_document(save(content, "plan.yaml"), Plan) == PLAN


def test_values_are_read_as_the_model_wants_them(save):
    text = """version: 1
steps:
  on: &base {engine: spark, streaming: yes, config: {a: true, b: 007, c: no}, other: [1, 2.5, no, true, ~]}
  2024:
    <<: *base
    config:
"""
    other = [1, 2.5, "no", True, None]
    assert load_document(save(text, "plan.yaml"), Plan).steps == {
        "on": Spark({"a": "true", "b": "007", "c": "no"}, True, other),
        "2024": Spark({}, True, other),
    }


def test_an_alias_means_the_latest_anchor_of_its_name(save):
    text = "version: 1\nsteps:\n  a: {engine: spark, other: [&x one, *x, &x two, *x, !!str 7, 7]}\n"
    other = load_document(save(text, "plan.yaml"), Plan).steps["a"].other
    assert other == ["one", "one", "two", "two", "7", 7]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (CLEAN + "    wokers: 2\n", 6, "unknown key 'wokers' in steps.café.\nDid you mean 'workers'?"),
        (CLEAN + "    workers: many\n", 6, "steps.café.workers must be a whole number, not 'many'"),
        (CLEAN + "    workers: 0\n", 6, "workers cannot be '0'.\nExpected a whole number >= 1."),
        (f"```yaml\n{CLEAN}```\n", 1, "Markdown code fence"),
        (CLEAN + "    run: [again]\n", 6, "'run' is already on line 5"),
        (CLEAN.replace("shell", "shel"), 4, "Did you mean 'shell'?"),
        (CLEAN.replace("    engine: shell\n", ""), 3, "has no 'engine'"),
        (CLEAN.replace("    run: [python, 3.10]\n", ""), 3, "has no 'run'"),
        (CLEAN.replace("[python, 3.10]", "python"), 5, "must be a list"),
        (CLEAN.replace("3.10]", "3.10"), 5, "not valid YAML"),
        (CLEAN.replace("    run", "\trun"), 5, "tab"),
        (CLEAN.replace("python", "*py"), 5, "put it in quotes"),
        (CLEAN.replace("python", "!!python/name:os.system x"), 5, "tag"),
        (CLEAN.replace("python", "py\x01"), 5, "control character"),
        (CLEAN.replace("café", "заказы").encode("cp1251"), 3, "Save the file as UTF-8"),
        (CLEAN + "---\nversion: 1\n", 7, "second YAML document"),
        ("future: true\nversion: 2\n", 2, "version 2 is newer"),
        ("# nothing\n", 1, "empty"),
        ("- a\n", 1, "must be a mapping"),
        ("a: &a [*a]\n", 1, "alias"),
        pytest.param(BOMB, 6, "aliases expand", id="expansion"),
        pytest.param("a: " + "[" * 51 + "]" * 51, 1, "deeper than 50", id="depth"),
        pytest.param("a: " + "[" * 100_000, 1, "nest", id="endless depth"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(save, content, line, words):
    path = save(content, "plan.yaml")
    with pytest.raises(InputError) as raised:
        load_document(path, Plan)
    assert str(raised.value).startswith(f"{path}, line {line}: ")
    assert words in str(raised.value)


def test_a_file_that_is_missing_a_folder_or_too_large_is_refused(save, tmp_path):
    cases = {
        tmp_path / "none": "does not exist",
        tmp_path: "is a folder",
        save(b"#" * (16 * 2**20 + 1)): "16 MiB",
    }
    for path, words in cases.items():
        with pytest.raises(InputError, match=words):
            load_document(path, Plan)


def test_a_later_mistake_finds_the_line_of_its_keys(save):
    path = save("version: 1\nsteps:\n  a:\n    run:\n      - x\n      - y\n", "plan.yaml")
    assert mistake(path, ["steps", "a", "run", 1], "no y.", "").cause == f"{path}, line 6: no y."
    assert mistake(path, ["steps", "a", "absent"], "no.", "").cause == f"{path}, line 3: no."


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(CLEAN)), st.integers(0, 4), st.text("[]{}:,-?&*!|>'\"#%@ \n\t1aé", max_size=5))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, position, cut, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes((CLEAN[:position] + noise + CLEAN[position + cut :]).encode())
    try:
        assert load_document(path, Plan).version == 1
    except InputError as error:
        assert ", line " in error.cause
