"""Whatever the README shows is so, and every link between the pages leads somewhere."""

import re

import pytest
import yaml

from lab.resources import JOBS, ROOT
from tests.docs.transcripts import blocks, follow

README = (ROOT / "README.md").read_text()


@pytest.mark.disruptive
def test_its_commands_print_what_it_shows(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    try:
        follow(README, tmp_path, lab.home)
    except AssertionError:
        lab.cli("drill", "--undo")
        raise


def is_part(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_part(value, whole[key]) for key, value in part.items())
    return part == whole


def test_its_contract_is_part_of_the_demos():
    (shown,) = blocks(README, "yaml")
    assert is_part(yaml.safe_load(shown), yaml.safe_load((JOBS / "lineage.yaml").read_text()))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_has_its_file_and_heading():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
        if not (target := page.parent / path if path else page).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
