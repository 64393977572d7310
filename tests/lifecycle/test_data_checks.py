import pytest

from lab.core.errors import InputError
from lab.lifecycle.data_checks import load_data_checks, run_data_check
from lab.lifecycle.session import load_lab


def results_of(tmp_path, source):
    (tmp_path / "checks.py").write_text(source)
    (tmp_path / "lab.yaml").write_text("version: 1\npipelines: {}\nchecks: checks.py\n")
    checks = load_data_checks(load_lab(tmp_path / "lab.yaml"))
    return [run_data_check(name, check, None) for name, check in checks.items()]


@pytest.mark.parametrize(
    ("body", "status", "detail"),
    [
        ("return '3 rows'", "passed", "3 rows"),
        ("assert 1 == 2, 'a row is missing'", "failed", "a row is missing"),
        ("assert 1 == 2", "failed", "checks.py:2: AssertionError"),
        ("return 1 == 2", "failed", "It returned False."),
        ("return 0", "failed", "It returned 0."),
        ("yield 1", "failed", "It returned <generator"),
        ("raise SystemExit(0)", "failed", "checks.py:2: SystemExit"),
        ("return {}['price']", "failed", "checks.py:2: KeyError: 'price'"),
    ],
)
def test_a_checks_outcome(tmp_path, body, status, detail):
    [check] = results_of(tmp_path, f"def check_lake(data):\n    {body}\n")
    assert (check.name, check.status) == ("data.lake", status)
    assert detail in check.detail


@pytest.mark.parametrize(
    ("source", "cause"), [("\ndef check_(:\n", "checks.py:2: SyntaxError"), ("x = 1\n", "no function")]
)
def test_a_checks_file_that_could_not_fail_is_bad_input(tmp_path, source, cause):
    with pytest.raises(InputError, match=cause):
        results_of(tmp_path, source)
