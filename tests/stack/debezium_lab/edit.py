"""Insert, update and delete one row, and end with a change that is not captured."""

import os

from pg8000.native import Connection

with Connection(
    os.environ["DATABASE_USER"],
    host=os.environ["DATABASE_HOST"],
    port=int(os.environ["DATABASE_PORT"]),
    database=os.environ["DATABASE_NAME"],
    password=os.environ["DATABASE_PASSWORD"],
) as database:
    database.run("INSERT INTO staff (id, email) VALUES (3, 'cy@example.com')")
    database.run("UPDATE staff SET pay = pay + 1 WHERE id = 1")
    database.run("DELETE FROM staff WHERE id = 2")
    database.run("INSERT INTO notes VALUES ('done')")
