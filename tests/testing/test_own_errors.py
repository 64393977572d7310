"""A job's own error, cut out of what its engine printed."""

from lab.components.failures import own_error

JAVA = """\
org.apache.flink.client.program.ProgramInvocationException: The main method caused an error: no topic
\tat org.apache.flink.client.program.PackagedProgram.callMainMethod(PackagedProgram.java:373)
\tat java.base/java.lang.Thread.run(Thread.java:840)
Caused by: java.lang.IllegalArgumentException: no topic
\tat java.base/java.util.Objects.requireNonNull(Objects.java:235)
\tat StreamExecCalc$12.processElement(Unknown Source)
\tat com.shop.Job.topic(Job.java:31)
\tat com.shop.Job.main(Job.java:15)
\t... 12 more
"""


def traceback(frames):
    lines = [f'  File "job.py", line {number}, in step' for number in range(frames)]
    return ["Traceback (most recent call last):", *lines, "ValueError: no price"]


def test_a_java_stack_keeps_only_the_users_first_frame():
    assert own_error(JAVA).splitlines()[1:] == [
        "Caused by: java.lang.IllegalArgumentException: no topic",
        "  at com.shop.Job.topic(Job.java:31)",
    ]


def test_a_python_error_is_shown_whatever_surrounds_it():
    for frames in range(1, 80):
        output = ["WARN starting"] * 50 + traceback(frames) + ["+- Project [price#1]"] * 200
        shown = own_error("\n".join(output)).splitlines()
        assert shown[:2] == traceback(frames)[:2]
        assert "\n".join(traceback(frames)[-2:]) in "\n".join(shown)
        assert len(shown) <= 31


def test_other_output_is_shown_by_its_end():
    assert own_error("\n".join(map(str, range(100)))).split() == list(map(str, range(70, 100)))
