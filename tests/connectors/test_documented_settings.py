"""The settings are public, so each must have its row in the docs, and each row its setting."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("source", "page"),
    [("LineageSettings.java", "integrations/connect-smt.md"), ("SinkSettings.java", "s3-sink.md")],
)
def test_the_docs_list_exactly_the_settings(source, page):
    (path,) = ROOT.glob(f"connectors/*/src/main/**/{source}")
    code = path.read_text()
    constants = dict(re.findall(r'String (\w+) = "(.+)";', code))
    defined = {constants[name] for name in re.findall(r"\.define\((\w+),", code)}

    section = (ROOT / "docs" / page).read_text().partition("## Settings")[2].partition("\n#")[0]
    assert defined and defined == set(re.findall(r"^\| `([\w.]+)` \|", section, re.MULTILINE))
