from pathlib import Path

import pytest

from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions, choose_lab, choose_state
from lab.lifecycle.home import Home, State
from lab.lifecycle.session import DEMO
from tests.artifacts.machine import machine, server

__all__ = ["machine", "server"]


def remember(**changes):
    state = State(**{"id": "0", "file": None, "runtime": "native", "lineage": "journal"} | changes)
    Home(read_settings().home).write(state)
    return state


@pytest.mark.parametrize(
    ("kept", "flags", "cause"),
    [
        ({"runtime": "compose"}, [], "--runtime compose, not native"),
        ({}, ["--lineage", "marquez"], "--lineage journal, not marquez"),
        ({}, ["--workers", "2"], "--workers 1, not 2"),
        ({}, ["--file", "lab.yaml"], "--file the demo, not"),
    ],
)
def test_a_flag_that_conflicts_with_the_home_exits_2(machine, kept, flags, cause):
    state = remember(**kept)
    result = machine.lab("up", *flags)
    assert result.code == 2
    assert cause in result.text
    assert Home(read_settings().home).state == state


@pytest.mark.parametrize("options", [StartOptions(), StartOptions("native", "journal", DEMO, 3)])
def test_flags_that_are_absent_or_agree_keep_the_homes_choices(machine, options):
    state = remember(workers=3)
    assert choose_state(read_settings(), options, state, choose_lab(options, state)) == state


def test_the_lab_file_is_the_homes_else_the_folders_else_the_demo(machine):
    assert choose_lab(StartOptions(), remember()).path == DEMO
    assert choose_lab(StartOptions(), None).path == Path("lab.yaml").resolve()
    Path("lab.yaml").unlink()
    assert choose_lab(StartOptions(), None).path == DEMO


@pytest.mark.parametrize("jar", ["lab.yaml", "absent.jar"])
def test_a_marquez_jar_that_is_none_exits_2(machine, monkeypatch, jar):
    monkeypatch.setenv("LAB_MARQUEZ_JAR", jar)
    result = machine.lab("doctor")
    assert (result.code, "which is no jar" in result.text) == (2, True)
