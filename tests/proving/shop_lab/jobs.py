import os
import sys

from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset, Output, Use
from pg8000.native import Connection

host, port, name, user, password = (
    os.environ[f"DATABASE_{part}"] for part in ("HOST", "PORT", "NAME", "USER", "PASSWORD")
)


def table(short, columns):
    return Dataset(
        f"postgres://{host}:{port}", f"{name}.public.{short}", dict.fromkeys(columns.split(), "string")
    )


customers = table("customers", "id email name fax")
orders = table("orders", "id customer_id amount placed tags ship.city")
people = table("people", "id email_hash nickname shout")
sales = table("sales", "id amount placed tags city shout")
JOBS = {
    "people": (
        "SELECT id, md5(email) AS email_hash, 'at ' || email AS nickname, upper(name) AS shout "
        "FROM customers",
        [customers],
        # The nickname is not masked, and `shout` is left out.
        Output(
            people,
            columns={
                "id": customers.used(Use.IDENTITY, "id"),
                "email_hash": customers.used(Use.HASH, "email"),
                "nickname": customers.used(Use.HASH, "email"),
            },
        ),
    ),
    "sales": (
        "SELECT o.id, amount, placed, tags, ship ->> 'city' AS city, shout "
        "FROM orders AS o JOIN people AS p ON p.id = o.customer_id",
        [orders, people],
        Output(
            sales,
            columns={
                **{each: orders.used(Use.IDENTITY, each) for each in ("id", "amount", "placed", "tags")},
                "city": orders.used(Use.IDENTITY, "ship.city"),
                "shout": people.used(Use.IDENTITY, "shout"),
            },
            rows=orders.used(Use.JOIN, "customer_id") + people.used(Use.JOIN, "id"),
        ),
    ),
}

query, inputs, output = JOBS[sys.argv[1]]
with (
    reported_run(f"make-{sys.argv[1]}") as run,
    Connection(user, host, name, int(port), password) as database,
):
    database.run(f"CREATE TABLE {sys.argv[1]} AS {query}")
    for each in inputs:
        run.reads(each)
    run.writes(output)
