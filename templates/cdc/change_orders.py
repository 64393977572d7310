"""change-orders stands for the shop's application: it inserts, updates and deletes rows in PostgreSQL."""

import argparse
import json
import os
import random
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset
from pg8000.native import Connection

Change = tuple[str, dict[str, Any]]

# Of the rows that a table has, :pick chooses one.
ANY_ORDER = "(SELECT id FROM orders ORDER BY md5(id || ' ' || :pick) LIMIT 1)"
ANY_CUSTOMER = "(SELECT id FROM customers ORDER BY md5(id || ' ' || :pick) LIMIT 1)"
PLACE = f"INSERT INTO orders SELECT max(id) + 1, {ANY_CUSTOMER}, :item, :amount, 'placed' FROM orders"
SHIP = f"UPDATE orders SET status = 'shipped' WHERE id = {ANY_ORDER}"
CANCEL = f"DELETE FROM orders WHERE id = {ANY_ORDER}"
MOVE = f"UPDATE customers SET country = :country WHERE id = {ANY_CUSTOMER}"


def changes(orders: int, seed: int) -> Iterator[Change]:
    chance = random.Random(seed)
    for _ in range(orders):
        pick = str(chance.random())
        item, amount = chance.choice(["lamp", "desk", "chair", "shelf"]), chance.randint(500, 30000)
        yield PLACE, {"pick": pick, "item": item, "amount": Decimal(amount).scaleb(-2)}
        if chance.random() < 0.5:
            yield SHIP, {"pick": f"ship {pick}"}
        if chance.random() < 0.1:
            yield CANCEL, {"pick": f"cancel {pick}"}
        if chance.random() < 0.05:
            yield MOVE, {"pick": f"move {pick}", "country": chance.choice(["DE", "FR", "JP", "US"])}


def apply(batch: list[Change]) -> None:
    host, port, name, user, password = (
        os.environ[f"DATABASE_{part}"] for part in ("HOST", "PORT", "NAME", "USER", "PASSWORD")
    )
    with reported_run("change-orders") as run, Connection(user, host, name, int(port), password) as database:
        for table in ("customers", "orders"):
            run.writes(Dataset(f"postgres://{host}:{port}", f"{name}.public.{table}"))
        # The batch's name is committed with its changes, so one that the lab runs again is not made twice.
        database.run("BEGIN")
        database.run("CREATE TABLE IF NOT EXISTS batches (name text PRIMARY KEY)")
        database.run(
            "INSERT INTO batches VALUES (:name) ON CONFLICT DO NOTHING", name=os.environ["LAB_BATCH"]
        )
        for statement, values in batch if database.row_count else ():
            database.run(statement, **values)
        database.run("COMMIT")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=200, help="how many orders to place")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dry-run", action="store_true", help="print the changes, and make none")
    options = parser.parse_args()
    batch = list(changes(options.orders, options.seed))
    if options.dry_run:
        for statement, values in batch:
            print(json.dumps({"sql": statement, **values}, default=str))
    else:
        apply(batch)
        print(f"Made {len(batch):,} changes.")
