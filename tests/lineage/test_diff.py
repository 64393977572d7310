import pytest

from lab.lineage.questions.diff import diff
from lab.lineage.questions.lookalikes import lookalikes
from tests.lineage.making import at, dataset, event, ingest, lineage, produce, shop


def changes(old, new):
    return [(each.change, each.kind, each.description) for each in diff(lineage(old), lineage(new))]


def test_states_and_type_spellings_are_no_difference():
    assert changes(shop(), shop(kind="ABORT", price="numeric(10,2)")) == []


def test_a_renamed_field_names_the_columns_hit_and_their_owners():
    renamed = produce(30, {"email": "string", "amount": "decimal(10,2)", "supplier": "string"})
    removed, added = diff(lineage(shop()), lineage([*shop(), renamed]))
    assert (removed.change, removed.description, added.description) == (
        "removed",
        "orders.price",
        "orders.amount",
    )
    assert [each.label for each in removed.downstream if each.effect == "direct"] == [
        "shop.orders.price",
        "summary.revenue",
    ]
    assert removed.owners == ("team:bi", "team:lake", "team:shop")


def test_types_transformations_and_column_edges():
    assert changes(shop(), shop(hashed=False, filtered=False, price="DOUBLE")) == [
        ("removed", "column_edge", "shop.orders (all rows) <- orders.price, in ingest (INDIRECT FILTER)"),
        ("changed", "type", "shop.orders.price: was DECIMAL(10, 2), is now DOUBLE"),
        (
            "changed",
            "transformation",
            "shop.orders.customer <- orders.email, in ingest: no longer masked; "
            "was DIRECT TRANSFORMATION masking, is now DIRECT IDENTITY",
        ),
    ]


def test_jobs_datasets_and_edges():
    assert changes(shop(), shop()[:2]) == [
        ("removed", "job", "lab::summarise"),
        ("removed", "dataset", "db::summary"),
        ("removed", "edge", "summarise writes db::summary"),
        ("removed", "edge", "summarise reads shop.orders"),
    ]


def test_a_table_that_moved_is_one_change_and_a_lost_symlink_is_a_loss():
    def writes(path, alias):
        return [event("j", outputs=[dataset(path, alias=alias)])]

    assert changes(writes("/a", "t"), writes("/b", "t")) == [
        ("changed", "dataset", "t: was db::/a, is now db::/b")
    ]
    assert changes(writes("/a", "t"), writes("/a", None)) == [("removed", "alias", "db::t of db::/a")]


def test_a_respelled_dataset_is_pointed_out():
    found = changes([event("j", inputs=["s3://b::t"])], [event("j", inputs=["s3a://b::t"])])
    assert found[0][2] == "s3://b::t; s3a://b::t looks like it (s3 and s3a reach the same store)"
    assert [description for _, kind, description in found if kind == "edge"] == [
        "j reads s3://b::t",
        "j reads s3a://b::t",
    ]


@pytest.mark.parametrize(
    ("new", "codes"),
    [
        (shop(), [0, 0, 0, 0]),
        ([*shop(), event("j")], [0, 0, 0, 1]),
        (shop(hashed=False), [0, 1, 1, 1]),
        (shop(filtered=False), [1, 1, 1, 1]),
    ],
)
def test_fail_on(save, cli, new, codes):
    files = save(shop(), "old.jsonl"), save(new, "new.jsonl")
    options = [["--fail-on", "loss"], [], ["--fail-on", "change"], ["--fail-on", "any"]]
    assert [cli("diff", *files, *each).code for each in options] == codes
    assert cli("diff", *files, "--json").json["ok"] == (codes[1] == 0)


def test_at_compares_a_source_with_its_own_past(save, cli):
    events = save([*shop(), ingest(time=50, run="2", price="DOUBLE")])
    assert [
        each["kind"] for each in cli("diff", events, events, "--at", at(40), "--json").json["changes"]
    ] == ["type"]


def test_markdown_keeps_names_as_text_and_fits_a_comment(save, cli):
    old = save(shop(), "old.jsonl")
    ran = cli("diff", old, save([*shop(), event("a|`b`\n@all <img>")]), "--format", "markdown")
    assert ran.out.splitlines()[-1] == "| job added | `` lab::a\\|`b`\\n@all <img> `` | none |  |"
    many = cli("diff", old, save([event(f"{'j' * 200}{n}") for n in range(400)]), "--format", "markdown").out
    assert len(many) < 65_536
    assert "more are left out" in many


@pytest.mark.parametrize(
    ("usual", "odd", "reason"),
    [
        ("s3://b::x/t", "s3a://b::x/t", "s3 and s3a"),
        ("s3://b::x/t", "s3://b::/x/t/", "slashes"),
        ("kafka://a:9092::t", "kafka://b:9092,a:9092::t", "broker lists"),
        ("kafka://kafka:9092::t", "kafka://localhost:19092::t", "hosts"),
        ("postgres://db.corp:5432::s.t", "postgres://db::s.t", "hosts"),
        ("postgres://db:5432::s.t", "postgres://db:5432::S.T", "letter case"),
        ("s3://w::shop.db/orders", "hive://meta:9083::shop.orders", "no symlink"),
        ("s3://w::shop/orders", "iceberg::lake.shop.orders", "no symlink"),
    ],
)
def test_lookalikes_are_found_with_the_name_to_keep(usual, odd, reason):
    (pair,) = lookalikes(lineage([event("w", outputs=[odd]), event("r", inputs=[usual])]).index)
    assert (str(pair.usual), str(pair.odd)) == (usual, odd)
    assert reason in pair.reason


@pytest.mark.parametrize(
    "names",
    [
        ("s3://a::t", "s3://b::t"),
        ("kafka://k:9092::orders", "s3://landing::orders"),
        ("postgres://prod:5432::s.t", "postgres://staging:5432::s.t"),
        ("postgres://db:5432::s.t", "postgres://db:5433::s.t"),
        ("s3://w::raw/orders", "s3://w::shop/orders"),
        ("s3://w::raw/orders", "hive://meta::shop.orders"),
    ],
)
def test_different_datasets_are_not_lookalikes(names):
    assert lookalikes(lineage([event("w", outputs=names[:1]), event("r", inputs=names[1:])]).index) == []


def test_a_copy_is_not_a_split_but_a_split_is_warned_of(save, cli):
    assert cli("graph", "--from", save([event("j", inputs=["s3://b::t"], outputs=["s3a://b::t"])])).err == ""
    split = save([event("w", outputs=["s3://b::t"]), event("r", inputs=["s3a://b::t"])])
    assert "Fix the emitter of r (https://example.com/r)" in cli("graph", "--from", split).err
