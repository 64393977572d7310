"""Run a lab's pipelines, and tell whether each one's last run still holds."""

from collections.abc import Sequence
from typing import Any

import msgspec

from lab.artifacts.pins import digest_of
from lab.core.checks import Check
from lab.core.engine import Context, Engine, JobFailedError, JobStatus
from lab.core.waiting import DeadlineError
from lab.runs.catching_up import Streams, await_end
from lab.runs.code import NamedFiles, definition_digest
from lab.runs.record import RunRecord
from lab.runs.runner import FOLLOW, Runner
from lab.runs.transitions import Goal, Observed, Transition, Wanted, code_change, why_due


class Pipelines:
    """This class runs every pipeline but the producer."""

    def __init__(self, runner: Runner, context: Context, *, read_only: bool = False) -> None:
        self.runner, self._context, self._lab = runner, context, context.lab
        self.streams = Streams(runner, context, read_only=read_only)

    def run(self, name: str, *, force: bool = False) -> None:
        """Start a stream unless it runs as the lab file says. Run a batch if it is due or forced."""
        pipeline = self._lab.file.pipelines[name]
        again = not pipeline.is_streaming and (force or self._outdated(name))
        wanted, files = self._wanted(name, "again" if again else "current")
        if not (start := self.runner.advance(name, wanted)):
            return
        if not pipeline.is_streaming:
            for before in pipeline.after:
                self.streams.flush(before)
            # Its inputs may have grown meanwhile.
            wanted, files = self._wanted(name, "again")
            start = self.runner.advance(name, wanted)
            assert start
        self._context.progress.say(f"{'Starting' if pipeline.is_streaming else 'Running'} {name}")
        self._start(name, start, files)

    def problem(self, name: str) -> str | None:
        """Say why the pipeline's output cannot be vouched for. A stream is given time to catch up."""
        run, remedy = self.runner.as_it_stands(name), f"Run `lab run {name}`."
        wanted, files = self._wanted(name, "current")
        if not wanted.streaming:
            due = why_due(run, wanted) or self._outdated(name)
            return f"{name} {due}. {remedy}" if due else None
        if run is None:
            return f"{name} has not been started. {remedy}"
        if run.state not in ("RUNNING", "COMPLETED"):
            return f"{name} is {run.state}. {remedy}\n{run.error}".strip()
        # A data file that it names may be one that it is reading or writing.
        if change := code_change(run, wanted, ignored=files.data_groups()):
            return f"{name} is stale: {change} since it started. {remedy}"
        try:
            # What seems missed the first time may have arrived after the stream had caught up.
            for _ in range(2):
                self.streams.settle(name, self._lab.file.pipelines)
                engine, pipeline = self._lab.engine_of(name), self._lab.file.pipelines[name]
                if not (missed := engine.missed_input(self._context, run.ref(name), pipeline)):
                    return None
        except (JobFailedError, DeadlineError) as error:
            return str(error)
        return f"{name} misses input: {missed}"

    def blind_spot(self, name: str) -> str | None:
        """Say so if the pipeline is a running stream whose progress its engine cannot see."""
        run, pipeline = self.runner.records.read(name).run, self._lab.file.pipelines[name]
        if not run or run.state != "RUNNING" or not pipeline.is_streaming:
            return None
        reason = self._lab.engine_of(name).blind_spot(self._context, run.ref(name), pipeline)
        return reason and f"{name} is running, but the lab cannot tell whether it has caught up: {reason}."

    def own_checks(self, name: str) -> Sequence[Check]:
        """Return the results of the tests that the pipeline's last run made."""
        run = self.runner.records.read(name).run
        return self.runner.engine_of(name, run).checks(self._context, run.ref(name)) if run else ()

    def _outdated(self, name: str) -> str | None:
        run, engine = self.runner.records.read(name).run, self._lab.engine_of(name)
        if not run or (run.state, run.engine) != ("COMPLETED", engine.name):
            return None
        change = engine.outdated(self._context, run.ref(name))
        return change and f"is stale: {change}"

    def _start(self, name: str, start: Transition, files: NamedFiles) -> None:
        context, runner, pipeline = self._context, self.runner, self._lab.file.pipelines[name]
        engine, last = self._lab.engine_of(name), runner.records.read(name).run
        for pattern in files.unmatched:
            context.progress.warn(f"{name} watches {pattern}, which matches no file.")
        first_event = runner.lineage.event_count()
        run = runner.begin(name, start).ref(name)
        runner.note(name, first_event=first_event)
        try:
            engine.start(context, run, pipeline)
            if runner.lineage.is_up():
                runner.note(name, reported=True)
            if pipeline.is_streaming:
                # Fails if the journal has died meanwhile. Only a later command starts it again.
                runner.lineage.event_count()
                return
            end = await_end(context, engine, run) if engine.server else JobStatus("COMPLETED")
            if end.state != "COMPLETED":
                raise JobFailedError(name, end.error or f"It is {end.state}.", log=engine.server)
        except JobFailedError as failure:
            runner.advance(name, FOLLOW, Observed(JobStatus("FAILED", failure.error)))
            raise
        digests, written = NamedFiles(self._lab, context.home, pipeline).after_run(files, last)
        runner.note(name, files=digests, written=written)
        runner.advance(name, FOLLOW, Observed(end))

    def _wanted(self, name: str, goal: Goal) -> tuple[Wanted, NamedFiles]:
        context, pipeline = self._context, self._lab.file.pipelines[name]
        engine, last = self._lab.engine_of(name), self.runner.records.read(name).run
        files = NamedFiles(self._lab, context.home, pipeline)
        written = set(last.written if last else ())
        if pipeline.is_streaming:
            # A stream has no end after which to look. What it names that is not there yet is its output.
            # Any word may be such a name, a password too, so only digests of them are kept.
            written |= set(map(digest_of, files.absent))
            is_migrated = last is not None and last.files is None
            written |= {each for each in files.data_groups() if is_migrated or digest_of(each) in written}
        # A stream keeps the addresses that it was started with.
        surroundings: list[object] = [context.endpoints.environment()] if pipeline.is_streaming else []
        versions = (each.other_version(self._lab) for each in self._lab.components if engine in each.engines)
        surroundings += filter(None, versions)
        run = new_record(context, engine, name, definition_digest(self._lab, pipeline, *surroundings))
        run = msgspec.structs.replace(
            run,
            inputs="" if pipeline.is_streaming else self._inputs_digest(name),
            host=self.runner.servers().get(engine.server, "") if engine.server else "",
            files=self._as_run(name, last, files.digests(written)),
            written=tuple(sorted(written)),
        )
        return Wanted(goal, run, pipeline.is_streaming, files.modified_s()), files

    def _as_run(self, name: str, last: RunRecord | None, digests: dict[str, str]) -> dict[str, str]:
        """Leave what a later pipeline writes as the last run saw it, or both would never be current."""
        records = (self.runner.records.read(later).run for later in self._lab.waiting_for([name]))
        theirs = {each for record in records if record for each in record.written}
        seen = (last.files if last else None) or {}
        return {key: digest for key, digest in digests.items() if key not in theirs} | {
            key: seen[key] for key in theirs & seen.keys()
        }

    def _inputs_digest(self, name: str) -> str:
        """Digest the datasets that the batch `reads`, and the work of the pipelines that it comes `after`."""
        context, pipelines = self._context, self._lab.file.pipelines
        versions: list[object] = [context.datasets[each].version() for each in pipelines[name].reads]
        for before in pipelines[name].after:
            remembered = self.runner.records.read(before)
            if before == self._lab.file.producer:
                versions.append(remembered.last_finished)
            elif not pipelines[before].is_streaming:
                versions.append(remembered.run.id if remembered.run else None)
            elif remembered.run:
                # A batch that ran while the stream was stopped has not seen all of the stream's input.
                version = self._lab.engine_of(before).input_version(
                    context, remembered.run.ref(before), pipelines[before]
                )
                versions += [each for each in version if each is not None]
        return digest_of(versions)


def new_record(context: Context, engine: Engine[Any], name: str, definition: str) -> RunRecord:
    kind, namespace = context.lab.file.pipelines[name].kind, context.endpoints.namespace
    return RunRecord(
        engine.name, engine.new_run_id(), definition, reported=False, kind=kind, namespace=namespace, files={}
    )
