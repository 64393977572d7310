"""A whole lab is changed only through the `lab` command, as a user would change it."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec

from lab.core.checks import Verdict
from lab.core.datasets import Data
from lab.core.progress import Progress
from lab.definition.settings import Settings, read_settings
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import RunningLineage, lineage_in
from lab.lifecycle.servers import require_running
from lab.lifecycle.session import Session, open_session, runtime_of
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.sources import Lineage, lineage_of
from lab.testing.assertions import LineageAssertions
from lab.testing.differences import failed_checks

__tracebackhide__ = True

StrPath = str | os.PathLike[str]


class Lab(LineageAssertions):
    """A lab starts on `up`. A `with` block leaves it as it was found: running, stopped or absent."""

    _patience_s = 5.0

    def __init__(
        self, home: StrPath, *, file: StrPath | None = None, runtime: str = "auto", lineage: str = "auto"
    ) -> None:
        self.home = Path(home).resolve()
        self._start_flags = _flags(file=file and Path(file).resolve(), runtime=runtime, lineage=lineage)
        self._closing = ExitStack()
        self._session: Session | None = None
        self._existed = self._was_running = False

    def __enter__(self) -> Self:
        state = Home(self.home).read()
        instances = runtime_of(self._settings, state).instances() if state else {}
        self._existed = state is not None
        self._was_running = any(instance.alive for instance in instances.values())
        return self

    def __exit__(self, *error: object) -> None:
        self._disconnect()
        if not self._was_running:
            self.down(purge=not self._existed)

    def cli(
        self, *arguments: StrPath, exit_code: int | None = 0, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run any `lab` command in this home. It must exit with `exit_code`, unless that is None."""
        words = [os.fspath(each) for each in arguments]
        # Any command may move a port or change the datasets.
        self._disconnect()
        result = subprocess.run(
            [sys.executable, "-P", "-m", "lab", *words],
            env={**os.environ, **(env or {}), "LAB_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        if exit_code not in (None, result.returncode):
            raise _unexpected(result)
        return result

    def up(
        self, *, orders: int | None = None, seed: int | None = None, input: StrPath | None = None
    ) -> Verdict:
        """Start what is stopped, run what is due, and verify. Every check must pass."""
        batch = _flags(orders=orders, seed=seed, input=input)
        return _passed(self._verdict("up", *self._start_flags, *batch))

    def down(self, *, purge: bool = False) -> None:
        self.cli("down", *(["--purge"] if purge else []))

    def produce(
        self, *, orders: int | None = None, seed: int | None = None, input: StrPath | None = None
    ) -> None:
        """Send one more batch. `up` then waits until every pipeline has dealt with it."""
        self.cli("produce", *_flags(orders=orders, seed=seed, input=input))

    def run(self, *pipelines: str) -> None:
        self.cli("run", *pipelines)

    def stop(self, *pipelines: str) -> None:
        self.cli("stop", *pipelines)

    def verify(self, contract: StrPath | None = None) -> Verdict:
        """Return the checks of `lab verify`, failed ones too."""
        return self._verdict("verify", *_flags(contract=contract))

    def assert_verified(self) -> None:
        """Assert that lineage, pipelines and data all pass `lab verify`."""
        _passed(self.verify())

    def env(self) -> dict[str, str]:
        """Return the variables of `lab env`."""
        return dict(json.loads(self.cli("env", "--json").stdout)["variables"])

    def events(self) -> list[dict[str, Any]]:
        """Return the OpenLineage events, as the journal received them."""
        return list(self._running().events(repaired=False))

    @property
    def data(self) -> Data:
        """Return the reader of the lab file's datasets, which its data checks use too."""
        if self._session is None:
            self._session = self._closing.enter_context(open_session(self._settings, Progress()))
        require_running(self._session.runtime, ())
        return Data(self._session.context.datasets)

    @property
    def _settings(self) -> Settings:
        return replace(read_settings(), home=self.home)

    def _running(self) -> RunningLineage:
        state = Home(self.home).state
        require_running(runtime_of(self._settings, state), {"journal", state.lineage} & set(state.urls))
        return lineage_in(self._settings, state)

    def _lineage(self) -> Lineage:
        running = self._running()
        contract = load_contract(running.contract) if running.contract else None
        renames = contract.rename if contract else ()
        lineage = lineage_of(running.events(), store=running.store, graph=running.graph(), renames=renames)
        return contract.view_of(lineage) if contract else lineage

    def _verdict(self, *arguments: str) -> Verdict:
        result = self.cli(*arguments, "--json", exit_code=None)
        if result.returncode not in (0, 1) or not result.stdout:
            raise _unexpected(result)
        return msgspec.json.decode(result.stdout, type=Verdict)

    def _disconnect(self) -> None:
        self._closing.close()
        self._session = None


def _flags(**values: object) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def _passed(verdict: Verdict) -> Verdict:
    if not verdict.ok:
        raise AssertionError(failed_checks("The lab fails verification", verdict.checks))
    return verdict


def _unexpected(result: subprocess.CompletedProcess[str]) -> AssertionError:
    command = shlex.join(result.args[result.args.index("-m") + 1 :])
    return AssertionError(f"`{command}` exited with {result.returncode}:\n{result.stderr}{result.stdout}")
