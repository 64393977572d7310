import pytest

from tests.components.test_warm_spark import check_the_edit_loop


@pytest.mark.compose
def test_the_edit_loop_in_containers(docker):
    check_the_edit_loop("compose")
