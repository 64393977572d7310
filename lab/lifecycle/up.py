"""`lab up` brings a lab to its verified state, from whatever state it is in."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from lab.artifacts.fetching import fetch
from lab.artifacts.pins import digest_of
from lab.core.checks import Verdict
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle import preflight, producing, register, strays
from lab.lifecycle.backend import settle_backend_ui, settle_lineage
from lab.lifecycle.choices import StartOptions, choose_lab, choose_state
from lab.lifecycle.data_checks import load_data_checks, report_quality
from lab.lifecycle.datasets import check_datasets, creation_steps
from lab.lifecycle.down import end_replay
from lab.lifecycle.first_run import Arrivals
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import await_relay, lineage_in
from lab.lifecycle.moving import follow_move
from lab.lifecycle.origin import former_home
from lab.lifecycle.outside import check_outside_servers, clusters_to_remember
from lab.lifecycle.pipelines import ending_clients, pipeline_steps, stop_stranded_jobs
from lab.lifecycle.proofs import show_proof
from lab.lifecycle.resetting import finish_reset
from lab.lifecycle.retiring import removed_pipelines, retire_pipelines, retire_servers
from lab.lifecycle.run_records import read_ledger
from lab.lifecycle.servers import Supervisor, stop_hung_servers, stop_orphans
from lab.lifecycle.session import Session, host_endpoints, open_session, plan_of, runtime_of, stack_of
from lab.lifecycle.shown_checks import begin_checks, outdate_checks, show_checks
from lab.lifecycle.verify import PATIENCE_S, Findings, verify
from lab.lifecycle.warming import warm_up_later
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.graph import Graph
from lab.runtimes.job_settings import require_variables
from lab.runtimes.ports import assign_ports
from lab.runtimes.stack import Stack

# A server or a stream that has just started may be late with its first events.
_PATIENCE_AFTER_A_START_S = 20
_LONG_RUN_RECORDS = 200_000


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    graph: Graph


def up(
    settings: Settings,
    options: StartOptions,
    first_batch: Sequence[str],
    progress: Progress,
    *,
    run: bool = True,
) -> Outcome:
    home = Home(settings.home)
    _recover(settings, progress)
    return _up(
        settings, options, choose_lab(options, home.read()), first_batch, progress, run=run, warm_up=True
    )


def start_servers(settings: Settings, options: StartOptions, lab: Lab, progress: Progress) -> None:
    """Start the servers of a lab that need not be as its file says."""
    _recover(settings, progress)
    _up(settings, options, lab, (), progress, run=False, warm_up=False)


def _recover(settings: Settings, progress: Progress) -> None:
    """Deal with a home that was damaged, deleted or moved since the last command."""
    home = Home(settings.home)
    home.restore(progress)
    strays.clear_the_way(settings, progress)
    home.require_usable()
    if (state := home.read()) and former_home(home, state):
        with home.locked(progress):
            follow_move(settings, home, progress)


def _up(
    settings: Settings,
    options: StartOptions,
    lab: Lab,
    first_batch: Sequence[str],
    progress: Progress,
    *,
    run: bool,
    warm_up: bool,
) -> Outcome:
    home = Home(settings.home)
    contract = load_contract(lab.contract) if lab.contract else None
    data_checks = load_data_checks(lab)
    check_datasets(lab, home, progress)
    _check_inputs(lab, first_batch)

    with home.locked(progress):
        end_replay(settings, progress)
        strays.stop_unrecorded_servers(home, progress)
        stop_stranded_jobs(settings, lab, progress)
        to_fetch = _prepare(settings, home, options, lab, progress)
        with open_session(settings, progress, lab) as session, ending_clients(session):
            session.runtime.prepare(progress)
            show_proof(settings)
            outdate_checks(session)
            before = _long_lived(session)
            _clean_up_earlier_state(session)
            supervisor = Supervisor(session)
            steps = supervisor.steps() | creation_steps(session)
            if run:
                steps |= pipeline_steps(
                    session,
                    lab.file.pipelines,
                    converge=True,
                    force=options.force,
                    first_batch=first_batch,
                    # A job needs its worker only seconds after its client starts, and waits for it itself.
                    preparing=steps.keys() - supervisor.new_workers(),
                )
            arrivals = Arrivals(session, supervisor, to_fetch)
            with arrivals.or_no_lab():
                run_steps(arrivals.before(steps), supervisor.watch)
            patience_s = PATIENCE_S if _long_lived(session) == before else _PATIENCE_AFTER_A_START_S
            outcomes = [Outcome(Verdict(home.state.lineage, ()), Graph())]

            def check() -> None:
                progress.say("Verifying")
                begun = begin_checks(session)
                findings = verify(session, contract, data_checks, patience_s=patience_s)
                show_checks(session, begun, findings.for_the_page, findings.row_counts, findings.graph)
                _report_quality(session, findings)
                outcomes.append(Outcome(Verdict(home.state.lineage, findings.checks), findings.graph))

            if run:
                run_steps({"verify": Step(check)}, supervisor.watch)
            if warm_up and lab.file.pipelines:
                warm_up_later(session)
            return outcomes[-1]


def _long_lived(session: Session) -> tuple[object, ...]:
    """Return the servers and the runs of streams, which an edit of a batch leaves as they are."""
    pipelines, runs = session.lab.file.pipelines, session.home.state.runs
    streams = {
        name: run.id for name, run in runs.items() if name in pipelines and pipelines[name].is_streaming
    }
    return session.runtime.instances(), streams


def _report_quality(session: Session, findings: Findings) -> None:
    """Report the data checks to lineage, unless this journal was told the same of the same runs."""
    state = session.home.state
    digest = digest_of(
        repr(findings.data),
        findings.row_counts,
        read_ledger(session.home).last_finished,
        sorted(run.id for run in state.runs.values()),
        session.runtime.instances()["journal"].incarnation,
    )
    journal = lineage_in(session.settings, state).journal
    if digest != state.reported_quality:
        report_quality(
            journal, session.context.datasets, findings.graph, findings.checks, findings.row_counts
        )
        session.home.update(reported_quality=digest)
    await_relay(journal.url)


def _clean_up_earlier_state(session: Session) -> None:
    retire_servers(session)
    stop_hung_servers(session.home.state, session.runtime, session.context.progress)
    stop_orphans(session)
    if removed_pipelines(session) or session.home.state.resetting:
        supervisor = Supervisor(session)
        run_steps(supervisor.steps(), supervisor.watch)
        retire_pipelines(session)
    if session.home.state.resetting:
        session.context.progress.say("Finishing the reset that was interrupted")
        finish_reset(session)


def _check_inputs(lab: Lab, first_batch: Sequence[str]) -> None:
    """Find now what would otherwise fail only when every server is up."""
    for name, pipeline in lab.file.pipelines.items():
        lab.engine_of(name).preflight(lab, name, pipeline)
        require_variables(lab, name)
    if first_batch:
        producing.producer_of(lab)
    if producing.input_files(first_batch):
        producing.dry_run(lab, first_batch, quiet=True)


def _prepare(
    settings: Settings,
    home: Home,
    options: StartOptions,
    lab: Lab,
    progress: Progress,
) -> list[str]:
    """Fetch what is missing before the home remembers anything, or return it if there is nothing to lose."""
    remembered = home.read()
    state = choose_state(settings, options, remembered, lab, progress.say)
    if not remembered:
        state = msgspec.structs.replace(state, long_run=options.records >= _LONG_RUN_RECORDS)
        if state.runtime == "compose":
            strays.stop_containers(settings, strays.find_lost_labs(home, ask_engine=True), purge=False)

    stack = stack_of(lab, settings, state)
    runtime = runtime_of(settings, state, stack)
    running = {name for name, instance in runtime.instances().items() if instance.alive}
    missing = runtime.cache.missing(stack.artifacts)
    preflight.require_passed(
        preflight.machine_checks(
            settings, stack, missing=missing, running=running, native=state.runtime == "native"
        )
    )

    state = settle_lineage(
        settings, state, progress, may_fall_back=not remembered and options.lineage == "auto"
    )
    state = settle_backend_ui(state)
    stack = stack_of(lab, settings, state)
    cache = runtime_of(settings, state, stack).cache
    # Containers start from one image, which needs every artifact.
    to_fetch = cache.missing(stack.artifacts) if state.runtime == "native" and home.is_bare() else []
    if not to_fetch:
        fetch(cache, stack.artifacts, progress)

    held = {port for name in running & set(stack.services) for port in stack.services[name].ports}
    ports = assign_ports(stack.ports, {**options.ports, **state.ports}, held)
    for name in stack.ports.keys() & state.ports.keys():
        if ports[name] != state.ports[name]:
            progress.warn(f"Port {state.ports[name]} is taken, so {name} moves to {ports[name]}.")
    contract = str(lab.contract) if lab.contract else None
    changes = {
        "ports": ports,
        "clusters": clusters_to_remember(state, lab, stack),
        "urls": _urls(stack, ports),
        "namespace": lab.file.namespace,
        "contract": contract,
        "home": str(home.path),
    }
    state = msgspec.structs.replace(state, **changes)
    check_outside_servers(plan_of(lab, settings, state), host_endpoints(stack, state))
    home.write(state)
    register.add(register.Entry(str(home.path), state.id, state.runtime))
    return to_fetch


def _urls(stack: Stack, ports: dict[str, int]) -> dict[str, str]:
    # A worker that is probed through its master shares the master's URL.
    return {
        name: f"{each.scheme}://127.0.0.1:{ports[each.probe.port]}" for name, each in stack.services.items()
    }
