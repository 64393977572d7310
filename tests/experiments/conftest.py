import pytest

from lab.testing import Lab


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """A home and a cache with nothing in them."""
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))
    with Lab(tmp_path / "a home") as empty:
        yield empty
