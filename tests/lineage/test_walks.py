import pytest

from tests.lineage.making import FILTER, ORDERS, SUM, dataset, event, produce, shop, source


def test_the_impact_of_a_column_tells_direct_from_indirect(save, cli):
    assert cli("impact", "orders.price", "--from", save(shop())).out == (
        "orders.price  owner: team:shop\n"
        "├─ shop.orders.price  via ingest  [direct: identity]  owner: team:lake\n"
        "│  └─ summary.revenue  via summarise  [direct: aggregation]  owner: team:bi\n"
        "└─ shop.orders (all rows)  via ingest  [indirect: filter]  owner: team:lake\n"
        "   └─ summary (all rows)  via summarise  [indirect]  owner: team:bi\n"
        "\n"
        "Downstream: 2 columns (2 direct), 2 datasets, 2 jobs.\n"
    )


def test_the_trace_of_a_column_is_a_graph_cut_down_to_it(save, cli):
    answer = cli("trace", "shop.orders.customer", "--from", save(shop()), "--json").json
    assert [(edge["from"]["field"], edge["to"]["field"]) for edge in answer["column_edges"]] == [
        ("email", "customer"),
        ("price", None),
    ]
    assert [(job["name"], job["owners"]) for job in answer["jobs"]] == [
        ("ingest", ["team:lake"]),
        ("produce", ["team:shop"]),
    ]
    assert [[field["name"] for field in each["fields"]] for each in answer["datasets"]] == [
        ["email", "price"],
        ["customer"],
    ]


def test_a_trace_names_each_source_once_and_columns_that_end_alike_together(save, cli):
    steering = [source(f"orders.{field}", FILTER) for field in ORDERS]
    columns = {"total": [source("orders.price", SUM)]}
    events = [
        produce(),
        event("sum", inputs=["orders"], outputs=[dataset("t", columns=columns, steering=steering)]),
    ]
    assert cli("trace", "t.total", "--from", save(events)).out.splitlines()[1:4] == [
        "├─ orders.price  via sum  [direct: aggregation]  owner: team:shop",
        "│  └─ written by produce  owner: team:shop",
        "└─ orders.{email, supplier}  via sum  [indirect: filter]  owner: team:shop",
    ]


def test_an_answer_can_be_read_back_as_a_source(save, cli):
    save(cli("impact", "orders", "--from", save(shop()), "--json").out, "answer.json")
    assert cli("graph", "--from", "answer.json").out.endswith("2 jobs, 3 datasets, 4 edges, 8 column edges\n")


@pytest.mark.parametrize(
    ("arguments", "datasets"),
    [
        (["impact", "orders", "--depth", 1], ["orders", "shop/orders"]),
        (["impact", "ingest"], ["summary", "shop/orders"]),
        (["trace", "summarise", "--depth", 1], ["shop/orders"]),
        (["trace", "db::summary::revenue"], ["orders", "summary", "shop/orders"]),
        (["impact", "catalog::shop.orders"], ["summary", "shop/orders"]),
        (["impact", "SUMMARY"], ["summary"]),
    ],
)
def test_nodes_and_depth(save, cli, arguments, datasets):
    answer = cli(*arguments, "--from", save(shop()), "--json").json
    assert [each["name"] for each in answer["datasets"]] == datasets


def test_a_job_without_column_lineage_is_an_unknown_hop_and_a_reader_is_named(save, cli):
    events = [
        *shop(),
        event("copy", inputs=["summary"], outputs=["backup"]),
        event("board", inputs=["backup"]),
    ]
    lines = cli("impact", "summary.revenue", "--from", save(events)).out.splitlines()
    assert lines[1:3] == [
        "└─ backup (any column)  via copy  [unknown: no column lineage]",
        "   └─ read by board  [unknown: the job names no output]",
    ]


def test_cycles_and_long_chains_end(save, cli):
    ring = save([event(f"j{n}", inputs=[f"t{n}"], outputs=[f"t{(n + 1) % 1200}"]) for n in range(1200)])
    assert cli("impact", "t0", "--from", ring).out.endswith("Downstream: 1,199 datasets, 1,200 jobs.\n")
    assert cli("why", "t0", "--from", ring).out.startswith("Found no likely cause")
    assert cli("graph", "--from", ring).out.count("[COMPLETED]") == 1200


def test_an_ambiguous_or_unknown_node_lists_candidates_that_work(save, cli):
    events = save(
        [*shop(), event("db::orders", inputs=["orders"], outputs=[dataset("s3://landing::orders")])]
    )
    ran = cli("impact", "orders", "--from", events)
    candidates = [line.split()[0] for line in ran.err.splitlines()[2:]]
    assert (ran.code, candidates) == (2, ["job:db::orders", "dataset:db::orders", "s3://landing::orders"])
    assert [cli("impact", each, "--from", events).code for each in [*candidates, "s3::orders"]] == [
        0,
        0,
        0,
        0,
    ]
    assert "db::summary::revenue" in cli("impact", "summary.revenu", "--from", events).err
