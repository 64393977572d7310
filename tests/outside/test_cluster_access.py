"""What a lab with an outside cluster refuses, sends and remembers. The clusters here are imitations."""

import base64
import json
import shutil
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from lab.components.connect import engine as connect
from lab.components.flink import checkpoints
from lab.components.s3 import objects
from lab.core.component import Plan
from lab.core.engine import Context, RunRef
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle.home import Home, State
from lab.lifecycle.outside import check_outside_servers, clusters_to_remember, require_remembered_clusters
from lab.lifecycle.session import load_lab
from lab.runs.record import RunRecord
from lab.runtimes.native.runtime import NativeRuntime
from lab.runtimes.stack import plan_stack
from lab.testing import Lab
from tests.outside.certificates import make_certificates

SECRET, TOKEN = "s3cret-of-the-cluster", "s3cret-of-the-journal"
SMT = "io.lineagelab.connect.lineage.LineageTransform"
STREAM = {"job": {"engine": "pyflink", "file": "job.py", "streaming": True}}
SINK = {
    "connector.class": "com.example.Sink",
    "store": "${env:AWS_ENDPOINT_URL}",
    "password": "${env:AWS_SECRET_ACCESS_KEY}",
    "timeout": "${env:LAB_KAFKA_TRANSACTION_TIMEOUT_MS}",
    "transforms": "lineage",
    "transforms.lineage.type": SMT,
}
CONNECTOR = {"sink": {"engine": "connect", "config": SINK}}
# Nothing is ever sent to these.
FAR = "https://cluster.invalid"
KAFKA = {"kafka": {"url": "kafka.invalid:9092"}}
S3 = {"s3": {"url": "https://s3.invalid", "access_key": "key", "secret_key": "${env:SECRET}"}}


@pytest.fixture(autouse=True)
def _secrets(monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)
    monkeypatch.setenv("LAB_JOURNAL_TOKEN", TOKEN)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("tls") / "files", "127.0.0.1")


@pytest.fixture
def cluster(tls):
    """A TLS server that wants SECRET, and gives the `answers` by method and path."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            login, asked = self.headers.get("Authorization"), f"{self.command} {self.path}"
            known = (f"Bearer {SECRET}", f"Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}")
            server.asked.append(asked)
            if "cancel" in asked:
                server.answers[f"GET {self.path.partition('?')[0]}/status"] = {"status": "CANCELED"}
            status = 401 if login not in known else 200 if asked in server.answers else 404
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(server.answers.get(asked) if status == 200 else login).encode())

        do_GET = do_PATCH = answer

        def log_message(self, *arguments):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls / "server.pem", tls / "server.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.asked, server.answers = [], {"GET /config": {"flink-version": "2.1.0"}}
        url = f"https://127.0.0.1:{server.server_port}"
        server.entry = {"url": url, "ca": str(tls / "ca.pem"), "token": "${env:SECRET}"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def planned(folder, services, pipelines=None, **more):
    (folder / "job.py").touch()
    document = {"version": 1, "services": services, "pipelines": pipelines or {}, **more}
    (folder / "lab.yaml").write_text(json.dumps(document))
    plan = Plan(load_lab(folder / "lab.yaml"), Settings(folder / "home", folder / "cache"), "ours")
    stack = plan_stack(plan)
    endpoints = stack.endpoints(lambda name: "127.0.0.1", lambda name: 0, from_container=False)
    runtime = NativeRuntime(folder / "home", folder / "cache", stack, {})
    return plan, stack, Context(plan.lab, folder / "home", runtime, endpoints, {}, 1, Progress())


def check(folder, name, services, pipelines=None):
    plan, _, context = planned(folder, services, pipelines)
    next(each for each in plan.lab.components if each.name == name).check_outside(plan, context.endpoints)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"url": f"https://ann:{SECRET}@cluster.invalid"}, "not a plain address"),
        ({"url": "https://cluster.invalid:port"}, "not a plain address"),
        ({"url": "https://[cluster"}, "not a plain address"),
        ({"user": "ann", "password": SECRET}, "must come from a variable"),
        ({"token": "${env:UNSET}"}, "UNSET is not set"),
        ({"user": "ann"}, "go together"),
        ({"cert": "job.py"}, "go together"),
        ({"user": "ann", "password": "${env:SECRET}", "token": "${env:SECRET}"}, "not both"),
        ({"ca": "absent.pem"}, "there is no file"),
        ({"url": "http://cluster.invalid", "token": "${env:SECRET}"}, "unencrypted"),
        ({"url": "http://cluster.invalid", "ca": "job.py"}, "without TLS"),
        ({"checkpoints": None}, "could not resume"),
        ({"checkpoints": "s3://bucket/folder"}, "services.s3"),
        ({"checkpoints": "file:///absent/folder"}, "no such folder"),
        ({"checkpoints": "hdfs://name-node/folder"}, "checkpoints"),
    ],
)
def test_a_mistake_in_an_entry_is_named(tmp_path, entry, said):
    with pytest.raises(InputError, match=said) as refusal:
        planned(tmp_path, {"flink": {"url": FAR, "checkpoints": tmp_path.as_uri(), **entry}}, STREAM)
    assert "line 1" in str(refusal.value)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    ("services", "more", "said"),
    [
        ({"flink": {"url": FAR}}, {"datasets": {"a": {"topic": "a"}}}, "cannot reach `kafka`"),
        ({"flink": {"url": FAR}, **S3}, {"datasets": {"a": {"table": "a.a"}}}, "cannot reach `catalog`"),
        (
            {"flink": {"url": FAR}, "kafka": {"url": "localhost:9092"}},
            {"datasets": {"a": {"topic": "a"}}},
            "cannot reach `kafka`",
        ),
        ({"connect": {"url": FAR}}, {}, "services.kafka"),
        ({"connect": {"url": FAR}, **KAFKA}, {}, "a journal on loopback"),
        (
            {"connect": {"url": FAR}, **KAFKA},
            {"journal": {"listen": "localhost:5000"}},
            "a journal on loopback",
        ),
    ],
)
def test_what_a_cluster_could_not_reach_is_refused(tmp_path, services, more, said):
    with pytest.raises(InputError, match=said):
        planned(tmp_path, services, **more)


@pytest.mark.parametrize("login", [{}, {"token": None, "user": "ann", "password": "${env:SECRET}"}])
def test_a_cluster_takes_its_credentials_and_no_others(tmp_path, monkeypatch, cluster, login):
    plan, _, context = planned(tmp_path, {"flink": cluster.entry | login})
    check_outside_servers(plan, context.endpoints)
    for wrong in ("not-the-s3cret", "s3cret\nwith a break"):
        monkeypatch.setenv("SECRET", wrong)
        with pytest.raises(ServiceError, match="`flink` is unreachable or refuses") as refusal:
            check_outside_servers(plan, context.endpoints)
        assert "s3cret" not in str(refusal.value)
        assert "Basic" not in str(refusal.value)


def test_an_untrusted_server_gets_no_credentials(tmp_path, cluster):
    other = make_certificates(tmp_path / "other", "127.0.0.1")
    by_name = cluster.entry["url"].replace("127.0.0.1", "localhost")
    for entry in ({"ca": None}, {"ca": str(other / "ca.pem")}, {"url": by_name}):
        with pytest.raises(ServiceError, match="CERTIFICATE_VERIFY_FAILED"):
            check(tmp_path, "flink", {"flink": cluster.entry | entry})
    with pytest.raises(ServiceError, match=r"Cannot use .*job\.py"):
        check(tmp_path, "flink", {"flink": cluster.entry | {"ca": "job.py"}})
    assert cluster.asked == []


def test_a_cluster_that_could_not_run_the_jobs_is_refused(tmp_path, cluster):
    cluster.answers["GET /config"] = {"flink-version": "1.20.1"}
    with pytest.raises(InputError, match=r"runs Flink 1\.20\.1, and the lab compiles jobs for 2\.1"):
        check(tmp_path, "flink", {"flink": cluster.entry})
    services = {"connect": cluster.entry, **KAFKA}
    with pytest.raises(ServiceError, match="not Connect's REST API"):
        check(tmp_path, "connect", services, CONNECTOR)
    plugins = cluster.answers["GET /connector-plugins?connectorsOnly=false"] = [{"class": "com.example.Sink"}]
    with pytest.raises(InputError, match=f"no plugin with {SMT}, which sink needs"):
        check(tmp_path, "connect", services, CONNECTOR)
    plugins.append({"class": SMT})
    check(tmp_path, "connect", services, CONNECTOR)


def test_a_connector_has_the_labs_name_and_addresses_and_no_secret(tmp_path, monkeypatch):
    asked, running = {}, {"state": "RUNNING"}

    def request(server, method, url, body, access):
        asked[method, url] = body
        return {"connector": running, "tasks": [running]} if url.endswith("/status") else None

    monkeypatch.setattr(connect, "request", request)
    monkeypatch.setattr(connect.lineage, "announce", lambda *arguments: None)
    journal = {"listen": "0.0.0.0:5000", "url": "https://journal.invalid"}
    plan, _, context = planned(tmp_path, {"connect": {"url": FAR}, **KAFKA, **S3}, CONNECTOR, journal=journal)
    connect.ENGINE.start(context, RunRef("sink", "1"), plan.lab.file.pipelines["sink"])

    assert {url.split("/")[4] for _, url in asked} == {"lab-ours-sink"}
    assert connect.ENGINE.group(context, "sink") == "connect-lab-ours-sink"
    settings = asked["PUT", f"{FAR}/connectors/lab-ours-sink/config"]
    assert (settings["store"], settings["timeout"]) == ("https://s3.invalid", "900000")
    assert settings["transforms.lineage.job.name"] == "sink"
    assert settings["transforms.lineage.openlineage.transport.url"] == "https://journal.invalid"
    assert settings["transforms.lineage.openlineage.transport.auth.apiKey"] == "${env:LAB_JOURNAL_TOKEN}"
    assert "s3cret" not in json.dumps(settings)


def test_flinks_client_is_aimed_at_the_cluster(tmp_path, monkeypatch, cluster):
    entry = {
        "url": f"{cluster.entry['url']}/flink/",
        "checkpoints": tmp_path.as_uri(),
        "properties": {"a": 1},
    }
    plan, _, context = planned(tmp_path, {"flink": cluster.entry | entry}, STREAM)
    for name in ("lab-ours/job/a/chk-9", "lab-theirs/job/b/chk-10"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "_metadata").touch()
    clients, engine, run = [], plan.lab.engine_of("job"), RunRef("job", "1")
    monkeypatch.setattr(context.runtime, "run_client", lambda client, log: clients.append(client) or 0)
    cluster.answers["GET /flink/jobs/1/status"] = {"status": "RUNNING"}
    engine.start(context, run, plan.lab.file.pipelines["job"])

    launch = clients[0].launch(context.runtime._site(tmp_path, {}))
    assert {"-Da=1", f"file:{tmp_path}/lab-ours/job/a/chk-9"} <= set(launch.command)
    settings = yaml.safe_load(launch.files["config.yaml"])
    assert (settings["rest.port"], settings["rest.path"]) == (cluster.server_port, "/flink")
    assert settings["security.ssl.rest.enabled"]
    assert "python.executable" not in settings
    assert launch.environment["FLINK_REST_CLIENT_HEADERS"] == f"Authorization:Bearer {SECRET}"
    assert SECRET not in repr((launch.command, launch.files))

    engine.forget(context, run)
    assert [path.parts[-5] for path in tmp_path.rglob("_metadata")] == ["lab-theirs"]


def test_checkpoints_that_this_machine_does_not_see_are_an_error(tmp_path, cluster):
    plan, _, context = planned(
        tmp_path, {"flink": cluster.entry | {"checkpoints": tmp_path.as_uri()}}, STREAM
    )
    cluster.answers["GET /jobs/1/checkpoints"] = {"latest": {"completed": {"id": 1}}}
    arguments = context, RunRef("job", "1"), plan.lab.file.pipelines["job"]
    with pytest.raises(ServiceError, match="this machine finds none"):
        plan.lab.engine_of("job").backlog(*arguments)
    (tmp_path / "lab-ours/job/1").mkdir(parents=True)
    assert plan.lab.engine_of("job").backlog(*arguments)


def test_checkpoints_in_a_bucket(tmp_path, monkeypatch):
    keys = {f"in/lab-ours/job/{each}/_metadata" for each in ("a/chk-100", "b/chk-99", "c/chk-9")}
    keys |= {"in/lab-ours/job/a/chk-101/state", "in/lab-ours/job-2/d/chk-200/_metadata"}

    def listing(self, bucket, prefix):
        return [(key, "") for key in keys if key.startswith(f"{prefix}/")]

    monkeypatch.setattr(objects.Objects, "listing", listing)
    monkeypatch.setattr(
        objects.Objects, "delete", lambda self, bucket, doomed: keys.difference_update(doomed)
    )
    *_, context = planned(tmp_path, {"flink": {"url": FAR, "checkpoints": "s3://bucket/in/"}, **S3}, STREAM)
    folder = checkpoints.checkpoint_folder(context, "job")
    assert folder.newest() == "s3://bucket/in/lab-ours/job/a/chk-100"
    assert {Path(key).parts[3] for key in keys} == {"a", "b", "d"}
    assert (folder.holds("a"), folder.holds("d")) == (True, False)
    folder.delete()
    assert keys == {"in/lab-ours/job-2/d/chk-200/_metadata"}


def test_a_stream_cannot_leave_its_cluster_or_its_checkpoints_unnoticed(tmp_path):
    def remembered(state, entry):
        plan, stack, _ = planned(tmp_path, {"flink": entry, **S3} if entry else {}, STREAM)
        return clusters_to_remember(state, plan.lab, stack)

    entry = {"url": FAR, "checkpoints": "s3://bucket"}
    moved = entry | {"url": "https://moved.invalid"}
    new = State(id="ours", file=None, runtime="native", lineage="journal")
    running = replace(new, clusters=remembered(new, entry), runs={"job": RunRecord("flink", "1", "")})
    stopped = replace(running, runs={"job": RunRecord("flink", "1", "", state="ABORTED")})

    assert remembered(stopped, moved)["flink"].url == moved["url"]
    with pytest.raises(ServiceError, match="another cluster"):
        require_remembered_clusters(stopped, planned(tmp_path, {"flink": moved, **S3}, STREAM)[1])
    with pytest.raises(InputError, match="while job is running"):
        remembered(running, moved)
    for state, changed in (
        (stopped, None),
        (stopped, entry | {"checkpoints": "s3://other"}),
        (replace(stopped, clusters={}), entry),
    ):
        with pytest.raises(InputError, match="would write everything again"):
            remembered(state, changed)


def lab_with_a_job(project, cluster):
    """Its lab file is gone, and its journal is not running."""
    project.mkdir()
    shutil.copy(cluster.entry["ca"], project)
    plan, stack, context = planned(project, {"flink": cluster.entry | {"ca": "ca.pem"}})
    plan.lab.path.unlink()
    runs = {"job": RunRecord("flink", "1", "", host=cluster.entry["url"])}
    state = State(id="ours", file=str(plan.lab.path), runtime="native", lineage="journal", runs=runs)
    clusters = clusters_to_remember(state, plan.lab, stack)
    Home(context.home).write(replace(state, clusters=clusters, home=str(context.home)))
    cluster.answers["GET /jobs/1/status"] = {"status": "RUNNING"}
    return Lab(context.home)


def test_a_copy_leaves_the_originals_jobs_alone_and_a_moved_lab_stops_them(tmp_path, cluster):
    lab_with_a_job(tmp_path / "project", cluster)
    copy = Lab(shutil.copytree(tmp_path / "project", tmp_path / "copy") / "home")
    assert "is a copy" in copy.cli("up", exit_code=2).stderr
    copy.down(purge=True)
    assert cluster.asked == []
    Lab((tmp_path / "project").rename(tmp_path / "moved") / "home").down()
    assert "PATCH /jobs/1?mode=cancel" in cluster.asked


def test_down_cancels_its_own_job_with_no_lab_file_and_no_journal(tmp_path, cluster):
    lab = lab_with_a_job(tmp_path / "project", cluster)
    assert json.loads(lab.cli("status", "--json").stdout)["pipelines"] == {"job": {"state": "RUNNING"}}
    said = lab.cli("down", env={"SECRET": ""}).stderr
    assert "SECRET is not set" in said
    assert f"job may still be running, as 1 on {cluster.entry['url']}" in said
    assert "may still be running" not in lab.cli("down").stderr
    assert [each for each in cluster.asked if not each.startswith("GET")] == ["PATCH /jobs/1?mode=cancel"]
    assert SECRET not in (lab.home / "state.json").read_text()
