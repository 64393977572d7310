"""The cases in ../shared/cases on which silence was taken for safety, and those on diffs."""

import pytest

from tests.lineage.conftest import SHARED_EVENTS


@pytest.fixture
def cases():
    folder = SHARED_EVENTS.parent / "cases"
    if not folder.is_dir():
        pytest.skip("the cases are not in ../shared/cases")
    return lambda case: next(folder.glob(case if "." in case else f"{case}.json*"))


@pytest.fixture
def failures(cases, cli):
    def verify(case, *options):
        ran = cli("verify", "--from", cases(case), "--contract", cases(f"{case}.yaml"), "--json", *options)
        return {each["name"]: each["detail"] for each in ran.json["checks"] if each["status"] != "passed"}

    return verify


@pytest.fixture
def reached(cases, cli):
    return lambda node, case: {
        each["name"] for each in cli("impact", node, "--from", cases(case), "--json").json["datasets"]
    }


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("spark-merge-leak", "shop_enriched.email_hash"),
        (
            "column-without-lineage",
            "[upsert, unknown: left out of the column lineage] -> mart_members.contact",
        ),
        ("renamed-table", "-> [swap] -> mart_members.email -> [export] -> mart_mailing.email"),
        ("view-dataset-event", "-> crm_clean_view.email -> [export] -> mart_mailing.email"),
        ("quoted-columns", "-> db_stg_people.email -> [b] -> db_mart_mailing.email"),
    ],
)
def test_private_fails_and_nothing_else_does(failures, case, words):
    ((check, detail),) = failures(case).items()
    assert check.startswith("lineage.private.")
    assert words in detail


def test_a_merge_is_not_blamed_for_columns_that_cannot_hold_an_email(failures):
    (detail,) = failures("spark-merge-leak").values()
    assert not [word for word in ("order_id", "amount", "order_date", "_file") if word in detail]


def test_a_dropped_table_fails_and_is_a_loss(cases, cli, failures, save):
    found = failures("dropped-table")
    assert found["lineage.dataset.stock"].startswith("dropped")
    assert found["lineage.fresh.stock"] == "stale: stock has been dropped"
    before = save("".join(cases("dropped-table").read_text().splitlines(keepends=True)[:2]))
    ran = cli("diff", before, cases("dropped-table"), "--fail-on", "loss")
    assert (ran.code, "shop.stock was dropped" in ran.out) == (1, True)


def test_tables_reach_what_their_columns_reach_and_no_more(reached):
    assert reached("a.people", "explicit-lineage") == {"a.people", "b.people"}
    assert reached("a.people.email", "explicit-lineage") == {"a.people", "b.people"}
    assert reached("crm.people", "no-inputs-only-columns") == {"crm.people", "mart.mailing"}
    assert "shop.main.revenue" in reached("shop.main.raw_orders", "dbt-before")
    assert "DB.MART.MAILING" in reached("DB.RAW.PEOPLE.EMAIL", "column-case")
    assert reached("job:shop_daily", "airflow-dag") == {"shop/orders", "shop/enriched", "/data/report.csv"}


def test_debezium_leaves_it_unknown_which_table_feeds_which_topic(cases, cli):
    branches = [
        line
        for line in cli("impact", "shop.public.customers", "--from", cases("debezium")).out.splitlines()
        if "─" in line
    ]
    assert branches
    assert all("[unknown: " in line for line in branches)


def test_a_diff_shows_dbts_changed_sql(cases, cli):
    sides = cases("dbt-before"), cases("dbt-sql-changed")
    ran = cli("diff", *sides)
    assert (ran.code, cli("diff", *sides, "--fail-on", "any").code) == (0, 1)
    for words in ("md5(email)", "email as email_hash", "sum(amount)", "avg(amount)", "amount > 20"):
        assert words in ran.out


def test_a_diff_says_that_a_model_failed_and_not_that_the_next_was_deleted(cases, cli):
    ran = cli("diff", cases("dbt-before"), cases("dbt-model-failed"), "--json")
    changes = [(each["change"], each["description"]) for each in ran.json["changes"]]
    assert (ran.code, changes[0]) == (1, ("failed", "shop.main.shop.order_facts.build.run"))
    assert not [words for verb, words in changes if verb == "removed" and "revenue" in words]
