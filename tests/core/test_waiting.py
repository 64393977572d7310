import pytest

from lab.core.waiting import DeadlineError, NotYet, retry, wait_for


def attempts(*outcomes):
    remaining = iter(outcomes)

    def attempt():
        outcome = next(remaining)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return attempt


@pytest.mark.parametrize("result", ["ready", None, False])
def test_the_first_result_ends_the_wait_whatever_it_is(result):
    attempt = attempts(NotYet(), ConnectionRefusedError(), result)
    assert wait_for("it", attempt, timeout_s=30, interval_s=0, transient=(OSError,)) is result


def test_an_error_that_is_not_named_is_not_retried():
    with pytest.raises(KeyError):
        wait_for("it", attempts(KeyError(), "ready"), timeout_s=30, transient=(OSError,))


def test_there_is_always_one_attempt():
    assert wait_for("it", attempts("ready"), timeout_s=0) == "ready"


@pytest.mark.parametrize(("seen", "said"), [(NotYet("2 of 3"), "2 of 3"), (TimeoutError(), "TimeoutError")])
def test_the_deadline_says_what_was_awaited_and_last_seen(seen, said):
    with pytest.raises(DeadlineError) as raised:
        wait_for("the broker", attempts(seen), timeout_s=0, transient=(OSError,))
    assert (str(raised.value), raised.value.exit_code) == (f"Waited 0 s for the broker. Last seen: {said}", 3)


def test_a_retry_has_three_attempts():
    assert retry(attempts(OSError(), OSError(), "done"), on=OSError) == "done"
    with pytest.raises(OSError, match="third"):
        retry(attempts(OSError(), OSError(), OSError("third"), "done"), on=OSError)


@pytest.mark.parametrize("error", [PermissionError(), ValueError()])
def test_a_final_or_unexpected_error_is_not_retried(error):
    with pytest.raises(type(error)):
        retry(attempts(error, "done"), on=OSError, unless=(PermissionError,))
