"""Plan the experiment, run it in a scratch lab, and judge the graph by it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from lab.core.progress import Progress
from lab.definition.proving import Change
from lab.definition.settings import Settings
from lab.experiments.proving.evidence import Evidence
from lab.experiments.proving.findings import Findings
from lab.experiments.proving.plans import Plan
from lab.experiments.proving.rules import Question, experiment_of, question_of
from lab.experiments.proving.scratch import Scratch, scratch_lab
from lab.experiments.proving.trials import Trials
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.home import PROOF_LOCK_FILE, Home
from lab.lifecycle.proofs import keep_proof
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, Graph
from lab.lineage.questions.proof import Proof, Untested, graph_digest
from lab.runtimes.runtime import RuntimeName


def prove_lab(
    settings: Settings,
    file: Path | None,
    runtime: RuntimeName | None,
    progress: Progress,
    *,
    sources: Sequence[str] = (),
    targets: Sequence[str] = (),
    sql: bool = False,
) -> tuple[Proof, Graph]:
    """Return the proof, and the graph that it is of."""
    home = Home(settings.home)
    home.require_usable()
    state = home.read()
    if state and state.drill:
        progress.warn(f"The drill {state.drill} is under way; the proof is of the jobs without it.")
    lab = choose_lab(StartOptions(file=file), msgspec.structs.replace(state, drill=None) if state else None)
    plan = Plan(lab, experiment_of(lab), question_of(lab, sources, targets))
    sql = sql or bool(lab.contract and load_contract(lab.contract).sql)
    with home.locked(progress, PROOF_LOCK_FILE):
        progress.say("Starting a scratch lab")
        with scratch_lab(settings, lab, runtime or (state.runtime if state else None), progress) as scratch:
            plan.take_sources(scratch)
            trials = Trials(plan, scratch, progress)
            if plan.choices:
                trials.run()
            proof, graph = proof_of(plan, trials, scratch, sql=sql)
        # The page would show the answer to one question as if it were the whole.
        if plan.question == Question():
            keep_proof(settings, lab, proof)
    return proof, graph


def proof_of(plan: Plan, trials: Trials, scratch: Scratch, *, sql: bool) -> tuple[Proof, Graph]:
    evidence, question, reported = trials.evidence, plan.question, scratch.lineage()
    lineage = reported.with_sql(sql)
    nodes = {name: scratch.name_in(lineage.graph, name) for name in scratch.datasets}
    findings = Findings(evidence, lineage.index, nodes)
    wanted = [findings.column(each) for each in question.targets]

    def is_asked(column: Column) -> bool:
        return not wanted or any(
            each.dataset == column.dataset and overlaps(each.field, column.field) for each in wanted
        )

    changed = list(dict.fromkeys(each.dataset for each in plan.choices))
    reason = "it is not under `changes`" if plan.experiment.changes else "no record has it"
    left_out = {place: reason for name in plan.samples for place in findings.left_out(name)}
    untested = [
        Untested(nodes[place.dataset].namespace, nodes[place.dataset].name, place.column, why)
        for place, why in (evidence.untested | left_out).items()
        if question.asks_from(place) or (not place.column and question.asks_to(place))
    ]
    if not evidence.baselines and not untested:
        untested = [Untested(each.namespace, each.name, None, "it is empty") for each in nodes.values()]
    pairs = tuple(each for each in findings.pairs(reported.index if sql else None) if is_asked(each.target))
    # Where only some columns were changed, most outputs have no cause among them.
    if evidence.trials and not plan.experiment.changes and not question.sources:
        why = "it differs from row to row, but has no path, and no change gave it a new value"
        columns = filter(is_asked, map(findings.column, findings.unexplained(pairs)))
        untested += [Untested(each.namespace, each.name, each.field, why) for each in columns]
    tested = bool(evidence.trials) and (bool(plan.experiment.keys) or any(evidence.baselines[0].values()))
    proof = Proof(
        ok=tested and not trials.has_failed and all(pair.verdict != "missing" for pair in pairs),
        graph_digest=graph_digest(lineage.graph),
        pairs=pairs,
        varies=tuple(filter(is_asked, map(findings.column, findings.varying()))),
        untested=(*untested, *filter(is_asked, findings.not_compared(changed))),
        chosen=_chosen(plan, evidence),
    )
    return proof, lineage.graph


def _chosen(plan: Plan, evidence: Evidence) -> dict[str, Any] | None:
    """Return the `prove` section that repeats the runs which worked."""
    experiment = plan.experiment
    if (experiment.changes and experiment.keys) or not evidence.trials or not evidence.keys:
        return None
    changes: dict[str, Change | tuple[Change, ...]] = {}
    for place in plan.choices:
        if tried := tuple(each.change for each in evidence.trials if each.place == place):
            changes[str(place.column if experiment.input else place)] = tried if tried[1:] else tried[0]
    whole = msgspec.structs.replace(
        experiment, changes=changes, keys=evidence.keys, last_counts=tuple(evidence.last_counts)
    )
    return msgspec.json.decode(msgspec.json.encode(whole), type=dict[str, Any])
