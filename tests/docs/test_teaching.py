"""The talk and the workshop, command by command. The workshop's exercises are also the drills' tests."""

import re
import shlex

import click
import pytest

from lab.cli.main import cli
from lab.lifecycle.session import load_lab
from lab.resources import JOBS, ROOT
from lab.testing import Lab
from tests.docs.transcripts import blocks, follow, sections

WORKSHOP = sections("workshop.md")
DRILLS = {drill[1]: text for text in WORKSHOP.values() if (drill := re.search(r"\$ lab drill (\w\S+)", text))}
ON_ANY_LAPTOP = "".join(text for text in WORKSHOP.values() if text not in DRILLS.values())


def test_the_talk(tmp_path):
    with Lab(tmp_path / "home") as stage:
        follow("".join(sections("talk.md").values()), tmp_path, stage.home)


def test_the_workshop_on_a_small_laptop(tmp_path):
    with Lab(tmp_path / "home") as laptop:
        laptop.cli("replay", "--lineage", "journal", "--speed", "inf")
        follow(ON_ANY_LAPTOP, tmp_path, laptop.home)


def test_the_workshop_on_the_lab(lab, tmp_path):
    follow(ON_ANY_LAPTOP, tmp_path, lab.home)


def test_the_workshop_has_every_drill():
    assert DRILLS.keys() == load_lab(JOBS / "lab.yaml").file.drills.keys()


_SHORT = ("failed-batch",)


@pytest.mark.disruptive
@pytest.mark.parametrize(
    "drill", [pytest.param(name, marks=[pytest.mark.extended] * (name not in _SHORT)) for name in DRILLS]
)
def test_a_drill_is_diagnosed_and_undone(drill, lab, tmp_path):
    """The shared lab verifies at the start, and the undo exits 0 only if it does again."""
    assert "$ lab verify   # exits 1" in DRILLS[drill] and "$ lab drill --undo" in DRILLS[drill]
    try:
        follow(DRILLS[drill], tmp_path, lab.home)
    except AssertionError:
        lab.cli("drill", "--undo")
        raise


@pytest.mark.parametrize("page", ["../README.md", "talk.md", "workshop.md", "replay.md", "drills.md"])
def test_the_commands_that_install_and_stop_exist_with_their_options(page, tmp_path, monkeypatch):
    """These are in `sh` blocks, and are parsed but not run."""
    monkeypatch.chdir(tmp_path)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    lines = "".join(blocks((ROOT / "docs" / page).read_text(), "sh")).splitlines()
    assert lines
    for program, name, *arguments in (shlex.split(line, comments=True) for line in lines):
        if program == "make":
            assert name in targets
        elif program == "lab":
            for word in arguments:
                if "." in word:
                    (tmp_path / word).touch()
            cli.get_command(click.Context(cli), name).make_context(name, arguments)


@pytest.mark.parametrize(
    "transcript",
    ["$ false", "$ true  # exits 1", "$ echo one\ntwo", "$ echo one; echo two\ntwo\none"],
)
def test_a_transcript_that_is_wrong_fails(transcript, tmp_path):
    with pytest.raises(AssertionError):
        follow(f"```console\n{transcript}\n```", tmp_path, tmp_path)
