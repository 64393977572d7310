"""The orchestrator knows protocols, and only the components know products."""

import ast
import re
import subprocess
import sys

import pytest
from msgspec.structs import fields

from lab.components import COMPONENTS
from lab.resources import ROOT

PACKAGE = ROOT / "lab"
# The first two are the lab's own, and the others are also plain words.
PRODUCTS = {each.name for each in COMPONENTS} - {"command", "journal", "connect", "database"} | {"minio"}
# These read what other people's emitters send, and must know their ways.
READERS_OF_EVENTS = (
    "lineage/",
    "experiments/recording.py",
    "report/page/raw_events.py",
    # The journal joins a job's events by their `flink_job` facet, and reports that id with each run.
    *(f"journal/{module}.py" for module in ("memory", "repairs", "replay", "status")),
)
ALLOWED = {
    "core/checks.py": "the values of `lineage` in a verdict",
    "definition/settings.py": "the LAB_MARQUEZ_ variables",
    "lifecycle/backend.py": "where Marquez comes from",
    "lifecycle/home.py": "the keys of state.json",
}


def products_in(source):
    """Find products in names, imports and strings of one word. Prose for people may mention them."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        texts = [text for _, text in ast.iter_fields(node) if isinstance(text, str) and " " not in text]
        found |= {product for text in texts for product in PRODUCTS if product in text.lower()}
        if isinstance(node, ast.Constant) and node.value == "connect":
            found.add("connect")
    return found


@pytest.mark.parametrize(
    ("source", "products"),
    [
        ("if name.startswith('flink-'): pass", {"flink"}),
        ("from pyiceberg.table import Table", {"iceberg"}),
        ("def ask(endpoints, kafka_url): return endpoints.url('connect')", {"kafka", "connect"}),
        ("raise Error('Spark needs more memory.')  # Unlike Flink.", set()),
    ],
)
def test_what_counts_as_naming_a_product(source, products):
    assert products_in(source) == products


def test_at_most_four_modules_outside_the_components_name_a_product():
    modules = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    naming = {
        name: products
        for name, path in modules.items()
        if not name.startswith(("components/", *READERS_OF_EVENTS))
        and (products := products_in(path.read_text()))
    }
    assert {name: products for name, products in naming.items() if name not in ALLOWED} == {}
    assert naming.keys() == ALLOWED.keys()
    assert len(ALLOWED) <= 4


def test_every_folder_with_a_component_is_listed_under_its_own_name():
    folders = {path.parent.name for path in (PACKAGE / "components").glob("*/component.py")}
    assert sorted(each.name for each in COMPONENTS) == sorted(folders)
    assert {need for each in COMPONENTS for need in each.needs} <= folders


def test_no_two_components_claim_one_name():
    servers = [server for each in COMPONENTS for server in each.servers]
    engines = [engine for each in COMPONENTS for engine in each.engines]
    for names in (
        [each.name for each in servers],
        [port for each in servers for port in each.ports],
        [page for each in servers for page in each.pages],
        [each.name for each in engines],
        [model.__struct_config__.tag for each in engines for model in each.models],
        [store.key for each in COMPONENTS for store in each.stores],
        [each.outside_key for each in COMPONENTS if each.outside_model],
    ):
        assert len(names) == len(set(names)), names


def test_stores_that_share_a_key_agree_on_it():
    keys = [key for each in COMPONENTS for store in each.stores for key in fields(store.model)]
    assert keys == [{key.name: key for key in keys}[each.name] for each in keys]


def test_importing_the_components_loads_no_client():
    """Every command imports them, and so does the journal, whose container has few packages."""
    program = "import sys; old = set(sys.modules); import lab.components; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    packages = set(re.findall(r"(?<!\S)[a-z]\w*", loaded.stdout)) - sys.stdlib_module_names
    assert packages <= {"lab", "msgspec", "typing_extensions"}
