"""What `--runtime auto` makes of engines, with a script in the place of the `docker` command."""

import socket
from pathlib import Path

import pytest

from lab.definition.settings import read_settings
from lab.lifecycle import choices
from lab.lifecycle.choices import StartOptions, choose_lab, choose_state
from lab.runtimes.compose import engine
from tests.artifacts.machine import machine, server

__all__ = ["machine", "server"]

ORDINARY = {
    "host": "unix:///run/docker.sock",
    "name": socket.gethostname(),
    "root": "/var/lib/docker",
    "security": "[name=apparmor name=seccomp,profile=builtin name=cgroupns]",
    "memory": 16 << 30,
}
DOCKER = """#!/bin/sh
case "$*" in
  context*) echo '{host}';;
  *MemTotal*) echo '{memory} linux';;
  *DockerRootDir*) printf '%s\\n' '{name}' '{root}' '{security}';;
esac
"""


@pytest.fixture
def choose(machine, monkeypatch):
    monkeypatch.setattr(choices, "is_x86_64", lambda: True)
    monkeypatch.setattr(choices, "runs_natively", lambda: True)
    monkeypatch.setattr(engine, "_CONTAINER_MARK", Path("lab.yaml"))

    def choose(runtime, **facts):
        Path("bin").mkdir(exist_ok=True)
        Path("bin/docker").write_text(DOCKER.format(**ORDINARY | facts))
        Path("bin/docker").chmod(0o755)
        options, said = StartOptions(runtime), []
        state = choose_state(read_settings(), options, None, choose_lab(options, None), said.append)
        return state.runtime, "".join(said)

    return choose


@pytest.mark.parametrize("host", ["unix:///run/docker.sock", "tcp://localhost:2375"])
def test_an_ordinary_engine_is_taken(choose, host):
    assert choose("auto", host=host) == ("compose", "")


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"host": "ssh://me@builder.invalid"}, "another machine"),
        ({"host": "tcp://builder.invalid:2376"}, "another machine"),
        ({"root": "/var/snap/docker/common/var-lib-docker"}, "snap"),
        ({"security": "[name=seccomp,profile=builtin name=rootless]"}, "maps users"),
        ({"security": "[name=userns]"}, "maps users"),
        ({"security": "[name=selinux]"}, "SELinux"),
        ({"name": "the-containers-host"}, "outside this container"),
        ({"memory": 1 << 29}, "512 MiB of memory"),
        ({"memory": 0}, "No Docker engine answers"),
    ],
)
def test_any_other_is_passed_over_with_the_reason(choose, facts, reason):
    runtime, said = choose("auto", **facts)
    assert (runtime, reason in said) == ("native", True)


def test_compose_can_still_be_asked_for(choose):
    assert choose("compose", security="[name=rootless]") == ("compose", "")
