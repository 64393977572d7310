import json

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from lab.resources import ROOT
from lab.testing import Lab

NOTEBOOKS = ROOT / "notebooks"
# What each must have shown by its end.
SHOWN = {
    "1-tour-of-the-data": ["malformed ones", "customer_hash", "data.summary"],
    "2-four-ways-to-capture-lineage": ['"masking": true', '"subtype": "AGGREGATION"', "shop/orders"],
    "3-impact-privacy-root-cause": ["shop.supplier_summary.revenue", "orders-rejected", "No space left"],
    "4-write-a-lineage-test": ["1 passed", "1 failed", "sales.tax"],
}
TOUR, FOUR_WAYS, QUESTIONS, TESTING = SHOWN


def executed(name, home, monkeypatch):
    """All that the notebook printed and drew."""
    monkeypatch.setenv("LAB_HOME", str(home))
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(home.parent / "jupyter"))
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": NOTEBOOKS}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("text") or output["data"].get("text/html", "") for output in outputs]
    drawn = [each for each in shown if "<iframe" in each]
    assert drawn
    # A page holds every name, so it proves nothing of the rest.
    text = "\n".join(each for each in shown if each not in drawn)
    assert [words for words in SHOWN[name] if words not in text] == []
    return text


@pytest.fixture(scope="module")
def no_lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("notebooks") / "home") as no_lab:
        yield no_lab


def test_every_notebook_is_tested_and_stores_no_output():
    paths = sorted(NOTEBOOKS.glob("*.ipynb"))
    assert [path.stem for path in paths] == list(SHOWN)
    for path in paths:
        assert not any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"]), path


@pytest.mark.stack
@pytest.mark.parametrize("name", [FOUR_WAYS, QUESTIONS, TESTING])
def test_without_a_lab(name, no_lab, monkeypatch):
    text = executed(name, no_lab.home, monkeypatch)
    assert ("Reading a replay" in text) == (name != TESTING)


@pytest.mark.stack
def test_the_tour_says_that_it_needs_a_lab(no_lab, monkeypatch):
    with pytest.raises(CellExecutionError, match="make lab-up"):
        executed(TOUR, no_lab.home, monkeypatch)


@pytest.mark.parametrize("name", [TOUR, FOUR_WAYS, QUESTIONS])
def test_on_the_running_lab(name, lab, monkeypatch):
    assert "Reading a replay" not in executed(name, lab.home, monkeypatch)
