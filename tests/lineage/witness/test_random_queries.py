"""Whatever a random query does with a column in DuckDB, the graph has an edge for it or calls it unknown."""

from random import Random

import duckdb

from tests.lineage.witness.experiment import missed, unknown
from tests.lineage.witness.random_queries import TABLES, Queries


def judge(shop, seed):
    """Return the query, what the witness missed in it, and whether it left nothing unknown."""
    random = Random(seed)
    while True:
        try:
            sql, _ = Queries(random).query(random.choice((1, 2)))
            truth = shop.truth(sql)
            break
        except (duckdb.Error, ValueError):
            continue
    index = shop.witness(sql, truth)
    blind = shop.witness(sql, truth, without_schema=random.sample(sorted(TABLES), random.choice((1, 2))))
    return sql, missed(index, truth) + missed(blind, truth), not unknown(index)


def test_no_effect_is_missed_and_most_queries_are_followed_to_the_end(shop):
    results = [judge(shop, seed) for seed in range(40)]
    assert [(sql, misses) for sql, misses, _ in results if misses] == []
    assert sum(is_known for _, _, is_known in results) >= 20
