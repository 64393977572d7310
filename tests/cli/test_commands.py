import pkgutil
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from lab.cli import commands
from lab.cli.main import cli
from lab.experiments.recording import SHIPPED
from lab.resources import ROOT

SLOW_TO_LOAD = {"boto3", "jinja2", "kafka", "pyarrow", "pyiceberg", "rich", "uvicorn"}


def loaded_by(*arguments):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from lab.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_the_help_lists_every_module_of_a_command():
    listing = CliRunner().invoke(cli, ["--help"]).output.partition("Commands:\n")[2]
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert {line.split()[0] for line in listing.splitlines()} == modules


@pytest.mark.parametrize("name", commands.SUMMARIES)
def test_each_command_has_its_own_help(name):
    assert CliRunner().invoke(cli, [name, "--help"], prog_name="lab").output.startswith(f"Usage: lab {name}")


def test_the_help_imports_no_command():
    loaded = loaded_by("--help")
    assert not {name for name in loaded if name.startswith("lab.cli.commands.")}
    assert not loaded & {"msgspec", *SLOW_TO_LOAD}


def test_status_imports_no_slow_library(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_HOME", str(tmp_path))
    assert not loaded_by("status") & SLOW_TO_LOAD


@pytest.mark.parametrize("question", [["graph"], ["trace", "ingest-orders"], ["history", "ingest-orders"]])
def test_a_question_about_a_file_imports_nothing_that_runs_a_lab(question):
    assert not loaded_by(*question, "--from", SHIPPED) & {"lab.lifecycle", "httpx", *SLOW_TO_LOAD}


@pytest.mark.parametrize("name", commands.SUMMARIES)
def test_the_reference_names_each_command_and_its_flags(name):
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    flags = {flag for each in cli.get_command(None, name).params for flag in each.opts if flag[:2] == "--"}
    assert flags <= set(re.findall(r"--[a-z-]+", page))
    (usage,) = re.findall(rf"^\| `lab {name}\b([^`]*)`", page, re.MULTILINE)
    assert set(re.findall(r"--[a-z-]+", usage)) <= flags
