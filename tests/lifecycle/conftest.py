import pytest

from lab.testing import Lab


@pytest.fixture
def small_lab(tmp_path):
    (tmp_path / "lab.yaml").write_text("version: 1\npipelines: {}\n")
    with Lab(tmp_path / "home", file=tmp_path / "lab.yaml", runtime="native", lineage="journal") as lab:
        yield lab
