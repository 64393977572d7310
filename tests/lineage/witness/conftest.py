import pytest

from tests.lineage.witness.experiment import Shop


@pytest.fixture(scope="session")
def shop():
    return Shop()
