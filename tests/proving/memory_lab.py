"""The whole experiment on tables in memory, with Python functions for jobs."""

import json
from collections import Counter

from lab.core.progress import Progress
from lab.core.store import Store
from lab.definition.proving import Experiment
from lab.experiments.proving.plans import Plan
from lab.experiments.proving.prove import proof_of
from lab.experiments.proving.rules import question_of
from lab.experiments.proving.scratch import TrialFailedError
from lab.experiments.proving.trials import Trials
from lab.lifecycle.session import load_lab
from lab.lineage.model.graph import Name
from lab.lineage.model.sources import lineage_of
from tests.lineage.making import at, dataset, name


class Table(Store):
    identity = is_named = create = delete = version = scan = None

    def __init__(self, spec, rows):
        self.spec, self.rows = spec, rows

    def exists(self):
        return True

    def read(self):
        return iter(self.rows)

    def load(self, rows):
        self.rows = list(rows)


class Job:
    """It fills the table of its own name, from the tables that `make` gets."""

    def __init__(self, table, make, inputs, columns, rows=(), **keys):
        self.table, self.make, self.keys = table, make, keys
        self.event = {
            "eventType": "COMPLETE",
            "eventTime": at(0),
            "run": {"runId": table},
            "job": name(f"make-{table}"),
            "inputs": [dataset(each) for each in inputs],
            "outputs": [dataset(table, columns=columns, steering=list(rows))],
        }


class MemoryLab(Progress):
    """`sources` has each table's columns and rows. A first column named `id` is its key."""

    def __init__(self, folder, sources, *jobs, prove=None):
        datasets = {
            table: {"sql_table": table, "columns": columns, "key": ["id"] * ("id" in columns)}
            for table, (columns, _) in sources.items()
        }
        datasets |= {job.table: {"sql_table": job.table} for job in jobs}
        pipelines = {job.table: {"engine": "command", "run": ["true"], **job.keys} for job in jobs}
        file = {"version": 1, "datasets": datasets, "pipelines": pipelines}
        (folder / "lab.yaml").write_text(json.dumps(file)[:-1] + f', "prove": {json.dumps(prove)}}}')
        self.lab, self.jobs = load_lab(folder / "lab.yaml"), {job.table: job for job in jobs}
        self.datasets = {each: Table(spec, []) for each, spec in self.lab.file.datasets.items()}
        for table, (columns, rows) in sources.items():
            self.datasets[table].load(dict(zip(columns, row, strict=True)) for row in rows)
        self.pipelines, self.fixed = list(self.jobs), set()
        self.writes = {each: {each} for each in self.jobs}
        self.said, self.runs = [], Counter()

    def prove(self, sources=(), targets=()):
        plan = Plan(self.lab, self.lab.file.prove or Experiment(), question_of(self.lab, sources, targets))
        plan.take_sources(self)
        trials = Trials(plan, self, self)
        if plan.choices:
            trials.run()
        self.judge = lambda: proof_of(plan, trials, self, sql=False)[0]
        proof, self.graph = proof_of(plan, trials, self, sql=False)
        return proof

    def say(self, message):
        self.said.append(message)

    def load(self, samples, kept=()):
        for table in self.datasets.keys() - set(kept):
            self.datasets[table].rows = []
            if table in samples:
                samples[table].put_into(self.datasets[table])

    def run(self, pipelines, watch):
        for table in (each for each in self.jobs if each in pipelines):
            self.runs[table] += 1
            tables = {each: store.rows for each, store in self.datasets.items()}
            try:
                self.datasets[table].rows += self.jobs[table].make(tables)
            except LookupError as error:
                raise TrialFailedError(f"{table} failed:\n  | {error!r}") from None

    def lineage(self):
        return lineage_of([job.event for job in self.jobs.values()], store="events")

    def name_in(self, graph, table):
        return Name("db", table)


def label(column):
    return f"{column.name}.{column.field}" if column.field else column.name


def verdicts(proof):
    return {(label(pair.source), label(pair.target)): pair.verdict for pair in proof.pairs}


def unproven(proof):
    return {ends: verdict for ends, verdict in verdicts(proof).items() if verdict != "confirmed"}
