"""A lab with a real lab file and home, and an engine, a runtime and a journal that are kept in memory."""

import uuid
from dataclasses import dataclass, field
from types import SimpleNamespace

import yaml
from msgspec.structs import replace

from lab.components import COMPONENTS
from lab.core.component import Component
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.engine import Backlog, Context, Engine, InputVersion, JobFailedError, JobStatus, Pipeline
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.steps import run_steps
from lab.definition.lab import read_lab
from lab.journal.status import RunSummary
from lab.lifecycle.home import Home, State
from lab.lifecycle.pipelines import pipeline_steps, pipelines_of
from lab.lifecycle.retiring import retire_pipelines
from lab.lifecycle.session import Session
from lab.lineage.model.graph import Name

STATES = {"COMPLETE": "COMPLETED", "FAIL": "FAILED", "ABORT": "ABORTED"}


class FakeJournal:
    def __init__(self):
        self.is_up, self.events, self.errors, self._runs = True, 0, {}, {}

    def status(self):
        if not self.is_up:
            raise ServiceError("The journal does not answer.")
        return self

    def runs(self):
        return list(self.status()._runs.values())

    def post(self, event):
        run = event["run"]
        self.status().report(run["runId"], None, STATES[event["eventType"]])
        self.errors[run["runId"]] = run["facets"].get("errorMessage", {}).get("message")

    def report(self, run_id, job, state, namespace="lab"):
        """Take an emitter's event, which is lost while the journal is down."""
        if self.is_up:
            self.events += 1
            new = RunSummary(run_id, Name(namespace, job or ""), state, None, None, self.events)
            self._runs[run_id] = replace(self._runs.get(run_id, new), state=state)

    def states(self, job, namespace="lab"):
        return [each.state for each in self._runs.values() if each.job == Name(namespace, job)]


class ServerPipeline(Pipeline, frozen=True, tag="server"):
    streaming: bool = False
    args: tuple[str, ...] = ()
    # A stream copies the topic `source` into `sink`.
    source: str = ""
    sink: str = ""

    @property
    def is_streaming(self):
        return self.streaming

    def words(self, folder):
        return list(self.args)


class OtherServerPipeline(ServerPipeline, frozen=True, tag="server-sql"):
    pass


class ProcessPipeline(Pipeline, frozen=True, tag="process"):
    args: tuple[str, ...] = ()

    def words(self, folder):
        return list(self.args)


@dataclass
class World:
    journal: FakeJournal = field(default_factory=FakeJournal)
    incarnations: dict = field(default_factory=lambda: {"journal": "1", "cluster": "1"})
    # What the server holds, by run id; and each pipeline's latest run id.
    jobs: dict = field(default_factory=dict)
    ids: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)
    # What a pipeline's job does as it starts.
    behaviour: dict = field(default_factory=dict)
    # The number of records in each topic, and the number that each stream has read.
    topics: dict = field(default_factory=dict)
    read: dict = field(default_factory=dict)

    def begin(self, run):
        self.calls.append(f"start {run.name}")
        self.ids[run.name] = run.id
        self.journal.report(run.id, run.name, "RUNNING")
        return self.behaviour.get(run.name, lambda: None)()


class Copying(Backlog):
    """Each look moves one record, so that a job downstream can be quicker than its source."""

    def __init__(self, world, run, pipeline):
        self._world, self._run, self._pipeline = world, run, pipeline
        self._end = world.topics.get(pipeline.source, 0)

    def remaining(self):
        world, name, sink = self._world, self._run.name, self._pipeline.sink
        status = world.jobs[self._run.id]
        if status.restarting:
            failures = (*status.failed_at_ms, len(status.failed_at_ms))
            world.jobs[self._run.id] = JobStatus("RUNNING", status.error, failures, restarting=True)
        elif world.read.get(name, 0) < self._end:
            world.read[name] = world.read.get(name, 0) + 1
            world.topics[sink] = world.topics.get(sink, 0) + 1
        left = self._end - world.read.get(name, 0)
        return f"{left} behind" if left else None


class ServerEngine(Engine):
    name, server, models = "server", "cluster", (ServerPipeline, OtherServerPipeline)
    emitter_patience_s = 0

    def __init__(self, world):
        self.world = world

    def start(self, context, run, pipeline):
        usual = JobStatus("RUNNING" if pipeline.streaming else "COMPLETED")
        self.world.jobs[run.id] = self.world.begin(run) or usual

    def status(self, endpoints, run):
        return self.world.jobs.get(run.id, JobStatus("UNKNOWN"))

    def awaits_input(self, endpoints, run):
        return True

    def stop(self, endpoints, run):
        if self.status(endpoints, run).state == "RUNNING":
            self.world.calls.append(f"stop {run.name}")
            self.world.jobs[run.id] = JobStatus("ABORTED")

    def forget(self, context, run):
        self.world.calls.append(f"forget {run.name}")

    def inputs(self, context, run, pipeline):
        return [pipeline.source]

    def input_version(self, context, run, pipeline):
        return InputVersion(self.world.topics.get(pipeline.source), self.world.read.get(run.name))

    def backlog(self, context, run, pipeline):
        return Copying(self.world, run, pipeline)


class ProcessEngine(Engine):
    name, models, emitter_patience_s = "process", (ProcessPipeline,), 0

    def __init__(self, world):
        self.world = world

    def start(self, context, run, pipeline):
        self.world.begin(run)


class Said(Progress):
    def __init__(self):
        self.warnings = []

    def warn(self, message):
        self.warnings.append(message)


class FakeLab(World):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.home, self.progress = folder, Home(folder / ".lab"), Said()
        component = Component()
        component.name, component.engines = "fake", (ServerEngine(self), ProcessEngine(self))
        self.components = (*COMPONENTS, component)
        urls = dict.fromkeys(self.incarnations, "http://127.0.0.1:1")
        self.home.write(State(id="fake", file=None, runtime="native", lineage="journal", urls=urls))

    def declare(self, producer=None, **pipelines):
        document = {"version": 1, "pipelines": pipelines, "producer": producer}
        (self.folder / "lab.yaml").write_text(yaml.safe_dump(document))

    @property
    def session(self):
        def instances():
            return {
                name: SimpleNamespace(alive=True, incarnation=each)
                for name, each in self.incarnations.items()
            }

        runtime = SimpleNamespace(instances=instances, config_folder=self.home.path.joinpath)
        lab = read_lab(self.folder / "lab.yaml", self.components)
        endpoints = Endpoints("lab", {"journal": Endpoint("http://127.0.0.1:1")})
        context = Context(lab, self.home.path, runtime, endpoints, {}, 1, self.progress)
        return Session(
            None, self.home, SimpleNamespace(services=self.incarnations, servers_of=lambda name: []), context
        )

    def up(self, **options):
        """Do with the pipelines what `lab up` does, and return what the engines were asked to do."""
        session, self.calls = self.session, []
        retire_pipelines(session)
        run_steps(pipeline_steps(session, session.lab.file.pipelines, converge=True, **options))
        return self.calls

    def problem(self, name):
        return pipelines_of(self.session, read_only=True).problem(name)

    def state(self, name):
        return self.home.state.runs[name].state

    def restart_cluster(self):
        self.incarnations["cluster"] = uuid.uuid4().hex
        self.jobs.clear()

    def fail(self, name, error, *, with_journal=False):
        """Make the next run of a pipeline fail."""

        def behaviour():
            del self.behaviour[name]
            self.journal.is_up = not with_journal
            raise JobFailedError(name, error)

        self.behaviour[name] = behaviour
