"""Table queries and the lineage that each must give. `compile_plans` turns them into plans.

An expected line is `OUTPUT <- SOURCE USE, ...`, and the output `*` stands for the choice of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

KAFKA = "'properties.bootstrap.servers' = 'broker:9092,b:9092', 'properties.ssl.key.password' = 'hunter2'"
JSON = f"'connector' = 'kafka', {KAFKA}, 'format' = 'json', 'properties.group.id' = 'g' {{bounded}}"
HADOOP = "'catalog-type' = 'hadoop', 'warehouse' = 'file:{folder}/lake'"
TIMED = "ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
PERSON = "id STRING, name STRING, home ROW<city STRING, zip STRING>, age BIGINT, seen TIMESTAMP_LTZ(6)"
CHANGES = f"""'connector' = 'kafka', {KAFKA}, 'properties.group.id' = 'g',
    'format' = 'debezium-avro-confluent', 'debezium-avro-confluent.url' = 'http://registry'"""
TABLES = [
    f"""CREATE TABLE o (
        id STRING, cust STRING, price DECIMAL(10, 2), tags ARRAY<STRING>, addr ROW<city STRING, zip STRING>,
        doubled AS price * 2, part INT METADATA FROM 'partition' VIRTUAL, now AS PROCTIME(), {TIMED}
    ) WITH ({JSON}, 'topic' = 'o')""",
    f"CREATE TEMPORARY TABLE p (oid STRING, amount INT, {TIMED}) WITH ({JSON}, 'topic' = 'p')",
    f"""CREATE TABLE rates (cust STRING PRIMARY KEY NOT ENFORCED, rate INT, {TIMED}) WITH (
        'connector' = 'upsert-kafka', {KAFKA}, 'topic' = 'rates', 'key.format' = 'raw',
        'value.format' = 'json')""",
    f"CREATE TABLE two_topics (v STRING) WITH ({JSON}, 'topic' = 'east;west')",
    f"CREATE TABLE blobs (payload BYTES) WITH ({JSON.replace('json', 'raw')}, 'topic' = 'blobs')",
    f"CREATE TABLE out1 (a STRING, b INT) WITH ({JSON}, 'topic' = 'out1')",
    f"""CREATE TABLE out2 (sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', c STRING)
        WITH ({JSON}, 'topic' = 'out2')""",
    """CREATE TABLE files (a STRING, b STRING, c INT, `day` STRING) PARTITIONED BY (`day`)
        WITH ('connector' = 'filesystem', 'path' = '{folder}/files', 'format' = 'csv')""",
    f"CREATE TABLE made (x INT, nest ROW<y INT>, {TIMED}) WITH ('connector' = 'datagen')",
    f"CREATE CATALOG lake WITH ('type' = 'iceberg', {HADOOP})",
    "CREATE DATABASE IF NOT EXISTS lake.shop",
    f"CREATE TABLE IF NOT EXISTS lake.shop.people ({PERSON})",
    f"""CREATE TABLE mapped ({PERSON}) WITH ('connector' = 'iceberg', 'catalog-name' = 'c', {HADOOP},
        'catalog-database' = 'shop', 'catalog-table' = 'people')""",
    f"""CREATE TABLE buyers (id BIGINT PRIMARY KEY NOT ENFORCED, email STRING, active BOOLEAN)
        WITH ({CHANGES}, 'topic' = 'buyers')""",
    f"""CREATE TABLE sales (id BIGINT PRIMARY KEY NOT ENFORCED, buyer BIGINT, sold DATE)
        WITH ({CHANGES}, 'topic' = 'sales')""",
    """CREATE TABLE IF NOT EXISTS lake.shop.facts (
        id BIGINT, sold DATE, email_hash STRING, PRIMARY KEY (id, sold) NOT ENFORCED
    ) PARTITIONED BY (sold) WITH ('write.upsert.enabled' = 'true')""",
    """CREATE TABLE codes (code STRING, active BOOLEAN, `floor` INT, label STRING) WITH (
        'connector' = 'jdbc', 'url' = 'jdbc:postgresql://db/shop?sslmode=require', 'table-name' = 'codes',
        'username' = 'me', 'password' = 'hunter2')""",
]
BLOB_FIELDS = {"blobs.payload": {"id": "string", "email": "string", "cart": "object"}}
TWO_PHASES = {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "1 s",
    "table.exec.mini-batch.size": "100",
}
PLAIN_BATCH_JOINS = {
    "table.optimizer.adaptive-broadcast-join.strategy": "none",
    "table.optimizer.skewed-join-optimization.strategy": "none",
    "table.optimizer.multiple-input-enabled": "false",
}


@dataclass(frozen=True)
class Query:
    text: str | Callable
    """A SELECT, INSERTs separated by `;`, or a function from the environment to a Table."""
    edges: str | None
    """None where the helper must refuse."""
    config: dict = field(default_factory=dict)
    batch: bool = False
    json_fields: dict = field(default_factory=dict)


def tumble(table):
    return f"TABLE(TUMBLE(TABLE {table}, DESCRIPTOR(ts), INTERVAL '5' SECOND))"


def inline_functions(t_env):
    from pyflink.table.expressions import col
    from pyflink.table.udf import udf, udtf

    glue = udf(lambda a, b: a + b, result_type="STRING")
    split = udtf(lambda text: text.split(), result_types=["STRING"])
    words = t_env.from_path("o").join_lateral(split(col("cust")).alias("word"))
    return words.select(glue(col("id"), col("word")).upper_case.alias("label"))


def python_aggregate(t_env, table_valued=False):
    from pyflink.table.expressions import col
    from pyflink.table.udf import AggregateFunction, TableAggregateFunction, udaf, udtaf

    methods = dict.fromkeys(["create_accumulator", "accumulate", "get_value", "emit_value"], lambda *_: None)
    groups = t_env.from_path("p").group_by(col("oid"))
    if table_valued:
        top = type("Top", (TableAggregateFunction,), methods)()
        top = udtaf(top, result_type="ROW<best INT>", accumulator_type="ARRAY<INT>")
        return groups.flat_aggregate(top(col("amount")).alias("best")).select(col("best"))
    mean = udaf(
        type("Mean", (AggregateFunction,), methods)(), result_type="INT", accumulator_type="ARRAY<INT>"
    )
    return groups.select(mean(col("amount")).alias("mean"))


def count_window(t_env):
    from pyflink.table.expressions import col, row_interval
    from pyflink.table.window import Tumble

    window = Tumble.over(row_interval(5)).on(col("now")).alias("w")
    return (
        t_env.from_path("o")
        .window(window)
        .group_by(col("w"), col("cust"))
        .select(col("price").max.alias("m"))
    )


def equi_join(kind, **options):
    return Query(
        f"SELECT id, amount FROM o {kind} JOIN p ON id = oid AND price > amount",
        """id <- o.id IDENTITY
        amount <- p.amount IDENTITY
        * <- o.id JOIN, o.price JOIN, p.amount JOIN, p.oid JOIN""",
        **options,
    )


def grouped(**options):
    return Query(
        """SELECT cust, AVG(price) mean, COUNT(*) n, COUNT(DISTINCT id) ids,
        MAX(price) FILTER (WHERE ts IS NULL) top FROM o GROUP BY cust""",
        """cust <- o.cust IDENTITY
        mean <- o.price AGGREGATION
        ids <- o.id COUNT
        top <- o.price AGGREGATION, o.ts CONDITIONAL
        * <- o.cust GROUP_BY""",
        **options,
    )


def windowed(windows, start="", **options):
    return Query(
        f"""SELECT window_start, cust, AVG(price) mean, COUNT(id) n FROM {windows}
        GROUP BY window_start, window_end, cust""",
        f"""window_start <- {start}o.ts TRANSFORMATION
        cust <- o.cust IDENTITY
        mean <- o.price AGGREGATION
        n <- o.id COUNT
        * <- o.cust GROUP_BY, {start}o.ts WINDOW""",
        **options,
    )


def top_rows(source, partition, order, limit, edges, **options):
    rank = f"ROW_NUMBER() OVER (PARTITION BY {partition} ORDER BY {order}) r"
    columns = "id, r" if limit > 1 else "id"
    return Query(
        f"SELECT {columns} FROM (SELECT *, {rank} FROM {source}) WHERE r <= {limit}", edges, **options
    )


QUERIES = {
    # Row by row
    "projection": Query(
        "SELECT id AS renamed, doubled, part, addr.city, 1 AS fixed, now FROM o WHERE cust IN ('a', 'b')",
        """renamed <- o.id IDENTITY
        doubled <- o.price TRANSFORMATION
        part <- o.part IDENTITY
        city <- o.addr.city IDENTITY
        * <- o.cust FILTER""",
    ),
    "conditions": Query(
        """SELECT CASE WHEN price > 1 THEN cust WHEN ts IS NULL THEN id END c, IF(price > 1, id, 'x') i,
        COALESCE(id, cust) k, CAST(price AS INT) n FROM o""",
        """c <- o.cust TRANSFORMATION, o.id TRANSFORMATION, o.price CONDITIONAL, o.ts CONDITIONAL
        i <- o.id TRANSFORMATION, o.price CONDITIONAL
        k <- o.cust TRANSFORMATION, o.id TRANSFORMATION
        n <- o.price TRANSFORMATION""",
    ),
    "hashes": Query(
        "SELECT UPPER(SHA2(cust || id, 256)) hidden, MD5(cust) || cust leaky, TO_BASE64(cust) coded FROM o",
        """hidden <- o.cust HASH, o.id HASH
        leaky <- o.cust HASH, o.cust TRANSFORMATION
        coded <- o.cust TRANSFORMATION""",
    ),
    "json_fields": Query(
        """SELECT JSON_VALUE(doc, '$.id') id, SHA256(JSON_VALUE(doc, 'lax $["email"]')) email,
        JSON_QUERY(doc, '$.cart.items[0]') item, doc
        FROM (SELECT CAST(payload AS STRING) doc FROM blobs) WHERE JSON_EXISTS(doc, '$.cart')""",
        """id <- blobs.id IDENTITY
        email <- blobs.email HASH
        item <- blobs.cart TRANSFORMATION
        doc <- blobs.cart TRANSFORMATION, blobs.email TRANSFORMATION, blobs.id TRANSFORMATION
        * <- blobs.cart FILTER""",
        json_fields=BLOB_FIELDS,
    ),
    "json_changed_before_it_is_read": Query(
        "SELECT JSON_VALUE(REPLACE(CAST(payload AS STRING), 'email', 'id'), '$.id') id FROM blobs",
        "id <- blobs.cart TRANSFORMATION, blobs.email TRANSFORMATION, blobs.id TRANSFORMATION",
        json_fields=BLOB_FIELDS,
    ),
    "structs": Query(
        """SELECT addr, CAST(addr AS ROW<`a, ``b``>` STRING 'c, <d', n INT>) odd, MAP[id, addr] places,
        COALESCE(addr, CAST(ROW(id, MD5(cust)) AS ROW<city STRING, zip STRING>)) filled FROM o""",
        """addr.city <- o.addr.city IDENTITY
        addr.zip <- o.addr.zip IDENTITY
        odd.a, `b`> <- o.addr.city IDENTITY
        odd.n <- o.addr.zip TRANSFORMATION
        places <- o.addr.city TRANSFORMATION, o.addr.zip TRANSFORMATION, o.id TRANSFORMATION
        filled.city <- o.addr.city TRANSFORMATION, o.id TRANSFORMATION
        filled.zip <- o.addr.zip TRANSFORMATION, o.cust HASH""",
    ),
    "struct_from_a_function": Query(
        "SELECT place, place.zip FROM (SELECT MAP[id, addr][cust] place FROM o)",
        "\n".join(
            f"{column} <- "
            + ", ".join(f"o.{each} TRANSFORMATION" for each in ("addr.city", "addr.zip", "cust", "id"))
            for column in ("place.city", "place.zip", "zip")
        ),
    ),
    "values": Query("SELECT id, n FROM o, (VALUES (1), (2)) t(n)", "id <- o.id IDENTITY"),
    # Work that the planner pushes into a connector
    "pushed_into_files": Query(
        "SELECT c, a FROM files WHERE b = 'y' AND `day` = 'monday'",
        """c <- files.c IDENTITY
        a <- files.a IDENTITY
        * <- files.b FILTER, files.day FILTER""",
    ),
    "pushed_into_iceberg": Query(
        "SELECT seen, home.zip FROM lake.shop.people WHERE age > 17 LIMIT 5",
        """seen <- people.seen IDENTITY
        zip <- people.home.zip IDENTITY
        * <- people.age FILTER""",
    ),
    "iceberg_by_connector": Query("SELECT name FROM mapped", "name <- people.name IDENTITY"),
    "two_topics": Query("SELECT v FROM two_topics", "v <- east.v IDENTITY, west.v IDENTITY"),
    "upserts": Query(
        "SELECT cust FROM rates WHERE rate > 0", "cust <- rates.cust IDENTITY\n* <- rates.rate FILTER"
    ),
    # Joins
    **{f"{kind.lower()}_join": equi_join(kind) for kind in ("INNER", "LEFT", "RIGHT", "FULL")},
    "semi_join": Query(
        "SELECT cust FROM o WHERE id IN (SELECT oid FROM p WHERE amount > 0)",
        """cust <- o.cust IDENTITY
        * <- o.id JOIN, p.amount FILTER, p.oid JOIN""",
    ),
    "anti_join": Query(
        "SELECT cust FROM o WHERE NOT EXISTS (SELECT 1 FROM p WHERE oid = id)",
        """cust <- o.cust IDENTITY
        * <- o.id JOIN, p.oid JOIN""",
    ),
    "self_join": Query(
        "SELECT a.price, b.cust FROM o a JOIN o b ON a.id = b.cust",
        """price <- o.price IDENTITY
        cust <- o.cust IDENTITY
        * <- o.cust JOIN, o.id JOIN""",
    ),
    "interval_join": Query(
        "SELECT cust, amount FROM o JOIN p ON id = oid AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '1' MINUTE",
        """cust <- o.cust IDENTITY
        amount <- p.amount IDENTITY
        * <- o.id JOIN, o.ts JOIN, p.oid JOIN, p.ts JOIN""",
    ),
    "temporal_join": Query(
        "SELECT price * rate cost FROM o JOIN rates FOR SYSTEM_TIME AS OF o.ts r ON o.cust = r.cust",
        """cost <- o.price TRANSFORMATION, rates.rate TRANSFORMATION
        * <- o.cust JOIN, o.ts JOIN, rates.cust JOIN, rates.ts JOIN""",
    ),
    "lookup_join": Query(
        """SELECT id, label FROM (SELECT id, cust, price, now FROM o) o
        JOIN codes FOR SYSTEM_TIME AS OF o.now c ON o.cust = c.code AND c.active AND price > c.`floor`""",
        """id <- o.id IDENTITY
        label <- shop.public.codes.label IDENTITY
        * <- o.cust JOIN, o.price JOIN, shop.public.codes.active FILTER, shop.public.codes.code JOIN,
            shop.public.codes.floor JOIN""",
    ),
    "window_join": Query(
        f"""SELECT cust, amount FROM (SELECT * FROM {tumble("o")}) l JOIN (SELECT * FROM {tumble("p")}) r
        ON id = oid AND l.window_start = r.window_start AND l.window_end = r.window_end""",
        """cust <- o.cust IDENTITY
        amount <- p.amount IDENTITY
        * <- o.id JOIN, o.ts JOIN, o.ts WINDOW, p.oid JOIN, p.ts JOIN, p.ts WINDOW""",
    ),
    "multi_join": Query(
        "SELECT price, amount, b FROM o JOIN p ON id = oid LEFT JOIN out1 ON a = oid",
        """price <- o.price IDENTITY
        amount <- p.amount IDENTITY
        b <- out1.b IDENTITY
        * <- o.id JOIN, out1.a JOIN, p.oid JOIN""",
        config={"table.optimizer.multi-join.enabled": "true"},
    ),
    # Aggregates and windows
    "group_by": grouped(),
    "group_by_in_two_phases": grouped(config=TWO_PHASES),
    "grouping_sets": Query(
        """SELECT cust, id, SUM(price) total FROM o
        GROUP BY GROUPING SETS ((cust), (id)) HAVING MAX(ts) IS NULL""",
        """cust <- o.cust IDENTITY
        id <- o.id IDENTITY
        total <- o.price AGGREGATION
        * <- o.cust GROUP_BY, o.id GROUP_BY, o.ts FILTER""",
    ),
    "tumble": windowed(tumble("o")),
    "tumble_in_one_phase": windowed(tumble("o"), config={"table.optimizer.agg-phase-strategy": "ONE_PHASE"}),
    "hop": windowed("TABLE(HOP(TABLE o, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))"),
    "cumulate": windowed(
        "TABLE(CUMULATE(TABLE o, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))"
    ),
    "session": windowed(
        "TABLE(SESSION(TABLE o PARTITION BY cust, DESCRIPTOR(ts), INTERVAL '5' SECOND))",
        start="o.cust WINDOW, ",
    ),
    "group_window": Query(
        """SELECT TUMBLE_END(ts, INTERVAL '5' SECOND) closed, SUM(price) total FROM o
        GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), cust""",
        """closed <- o.ts TRANSFORMATION
        total <- o.price AGGREGATION
        * <- o.cust GROUP_BY, o.ts WINDOW""",
    ),
    "count_window": Query(count_window, "m <- o.price AGGREGATION\n* <- o.cust GROUP_BY"),
    "over": Query(
        """SELECT MAX(price) OVER w top, LAG(id, 1) OVER w previous FROM o
        WINDOW w AS (PARTITION BY cust ORDER BY ts)""",
        """top <- o.cust WINDOW, o.price AGGREGATION, o.ts WINDOW
        previous <- o.cust WINDOW, o.id AGGREGATION, o.ts WINDOW""",
    ),
    # Order
    "top_n": top_rows(
        *("o", "cust", "price DESC", 3),
        """id <- o.id IDENTITY
        r <- o.cust WINDOW, o.price WINDOW
        * <- o.cust FILTER, o.price FILTER""",
    ),
    "deduplicate": top_rows(
        "o", "cust", "ts DESC", 1, "id <- o.id IDENTITY\n* <- o.cust FILTER, o.ts FILTER"
    ),
    "window_top_n": top_rows(
        *(tumble("o"), "window_start, window_end", "price", 3),
        """id <- o.id IDENTITY
        r <- o.price WINDOW, o.ts WINDOW
        * <- o.price FILTER, o.ts FILTER, o.ts WINDOW""",
    ),
    "window_deduplicate": top_rows(
        *(tumble("o"), "window_start, window_end, cust", "ts", 1),
        "id <- o.id IDENTITY\n* <- o.cust FILTER, o.ts FILTER, o.ts WINDOW",
    ),
    "order_by_limit": Query(
        "SELECT id FROM o ORDER BY price LIMIT 3", "id <- o.id IDENTITY\n* <- o.price SORT"
    ),
    "order_by_time": Query("SELECT id FROM o ORDER BY ts", "id <- o.id IDENTITY\n* <- o.ts SORT"),
    "match_recognize": Query(
        """SELECT * FROM o MATCH_RECOGNIZE (PARTITION BY cust ORDER BY ts MEASURES B.id AS z, COUNT(A.id) AS n
        PATTERN (A B) DEFINE B AS B.price > A.price)""",
        """cust <- o.cust IDENTITY
        z <- o.id TRANSFORMATION
        n <- o.id COUNT
        * <- o.cust GROUP_BY, o.price FILTER, o.ts SORT""",
    ),
    # Sets
    "union_all": Query(
        "SELECT id, cust FROM o UNION ALL SELECT 'none', MD5(oid) FROM p WHERE amount > 0",
        """id <- o.id IDENTITY
        cust <- o.cust IDENTITY, p.oid HASH
        * <- p.amount FILTER""",
    ),
    "union": Query(
        "SELECT id FROM o UNION SELECT oid FROM p",
        "id <- o.id IDENTITY, p.oid IDENTITY\n* <- o.id GROUP_BY, p.oid GROUP_BY",
    ),
    "except": Query(
        "SELECT id FROM o EXCEPT SELECT oid FROM p",
        "id <- o.id IDENTITY\n* <- o.id GROUP_BY, o.id JOIN, p.oid JOIN",
    ),
    # Functions
    "udf": Query(
        "SELECT glue(id, cust) label, sha1(cust) not_a_hash FROM o WHERE glue(addr.zip, 'x') = 'y'",
        """label <- o.cust TRANSFORMATION, o.id TRANSFORMATION
        not_a_hash <- o.cust TRANSFORMATION
        * <- o.addr.zip FILTER""",
    ),
    "table_function": Query(
        "SELECT id, word FROM o LEFT JOIN LATERAL TABLE(words(cust)) t(word, n) ON TRUE",
        "id <- o.id IDENTITY\nword <- o.cust TRANSFORMATION\n* <- o.cust JOIN",
    ),
    "unnest": Query(
        "SELECT id, tag FROM o CROSS JOIN UNNEST(tags) t(tag) WHERE tag <> ''",
        "id <- o.id IDENTITY\ntag <- o.tags TRANSFORMATION\n* <- o.tags FILTER, o.tags JOIN",
    ),
    "inline_functions": Query(
        inline_functions, "label <- o.cust TRANSFORMATION, o.id TRANSFORMATION\n* <- o.cust JOIN"
    ),
    "python_aggregate": Query(python_aggregate, "mean <- p.amount AGGREGATION\n* <- p.oid GROUP_BY"),
    "pandas_window": Query(
        "SELECT middle(amount) m FROM p GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), oid",
        "m <- p.amount AGGREGATION\n* <- p.oid GROUP_BY, p.ts WINDOW",
    ),
    "pandas_over": Query(
        """SELECT middle(x) OVER (ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) m FROM made""",
        "m <- default_database.made.ts WINDOW, default_database.made.x AGGREGATION",
    ),
    # Sinks
    "several_sinks": Query(
        """INSERT INTO out1 (b, a) SELECT amount, oid FROM p;
        INSERT INTO out1 (a) SELECT id FROM o WHERE price > 0;
        INSERT INTO out2 SELECT CAST(ts AS TIMESTAMP_LTZ(3)), cust FROM o""",
        """out1.a <- o.id IDENTITY, p.oid IDENTITY
        out1.b <- p.amount IDENTITY
        out1.* <- o.price FILTER
        out2.c <- o.cust IDENTITY
        out2.sent <- o.ts TRANSFORMATION""",
    ),
    "static_partition": Query(
        "INSERT INTO files PARTITION (`day` = 'monday') SELECT 'a', CAST(nest.y AS STRING), x FROM made",
        """files.b <- default_database.made.nest.y TRANSFORMATION
        files.c <- default_database.made.x IDENTITY""",
    ),
    # Batch mode
    **{
        f"batch_{hint.lower()}_join": Query(
            f"SELECT /*+ {hint}(o) */ id, amount FROM o JOIN p ON id = oid AND price > amount",
            equi_join("INNER").edges,
            config=PLAIN_BATCH_JOINS,
            batch=True,
        )
        for hint in ("SHUFFLE_HASH", "SHUFFLE_MERGE", "NEST_LOOP")
    },
    "batch_adaptive_join": equi_join("INNER", batch=True),
    "batch_multiple_inputs": Query(
        """SELECT /*+ BROADCAST(p, out1) */ price, amount, b
        FROM o JOIN p ON id = oid JOIN out1 ON a = cust""",
        """price <- o.price IDENTITY
        amount <- p.amount IDENTITY
        b <- out1.b IDENTITY
        * <- o.cust JOIN, o.id JOIN, out1.a JOIN, p.oid JOIN""",
        batch=True,
    ),
    "batch_inline_functions": Query(
        inline_functions, "label <- o.cust TRANSFORMATION, o.id TRANSFORMATION\n* <- o.cust JOIN", batch=True
    ),
    "batch_pandas_aggregate": Query(
        "SELECT middle(amount) m FROM p GROUP BY oid",
        "m <- p.amount AGGREGATION\n* <- p.oid GROUP_BY, p.oid SORT",
        batch=True,
    ),
    "batch_pandas_over": Query(
        "SELECT middle(amount) OVER (PARTITION BY oid) m FROM p",
        "m <- p.amount AGGREGATION, p.oid WINDOW\n* <- p.oid SORT",
        batch=True,
    ),
    "batch_group_by": Query(
        "SELECT cust, AVG(price) mean, MAX(id) last_id FROM o GROUP BY cust",
        """cust <- o.cust IDENTITY
        mean <- o.price AGGREGATION
        last_id <- o.id AGGREGATION
        * <- o.cust GROUP_BY, o.cust SORT""",
        batch=True,
    ),
    "batch_hash_aggregate": Query(
        "SELECT cust, AVG(price) mean FROM o GROUP BY cust",
        "cust <- o.cust IDENTITY\nmean <- o.price AGGREGATION\n* <- o.cust GROUP_BY",
        batch=True,
    ),
    "batch_rank": Query(
        "SELECT id FROM (SELECT *, RANK() OVER (PARTITION BY cust ORDER BY price) r FROM o) WHERE r < 3",
        "id <- o.id IDENTITY\n* <- o.cust FILTER, o.cust SORT, o.price FILTER, o.price SORT",
        batch=True,
    ),
    # Captured changes
    **{
        name: Query(
            """INSERT INTO lake.shop.facts SELECT s.id, sold, SHA256(email)
            FROM sales s JOIN buyers b ON b.id = buyer WHERE active""",
            """facts.id <- sales.id IDENTITY
            facts.sold <- sales.sold IDENTITY
            facts.email_hash <- buyers.email HASH
            facts.* <- buyers.id JOIN, sales.buyer JOIN, buyers.active FILTER""",
            config=config,
        )
        for name, config in {
            "changes_into_an_upsert_table": {},
            "changes_that_may_repeat": {"table.exec.source.cdc-events-duplicate": "true"},
        }.items()
    },
    # Beyond the helper
    "split_distinct": Query(
        "SELECT cust, COUNT(DISTINCT id) n FROM o GROUP BY cust",
        None,
        config={**TWO_PHASES, "table.optimizer.distinct-agg.split.enabled": "true"},
    ),
    "table_aggregate": Query(lambda t_env: python_aggregate(t_env, table_valued=True), None),
    "from_a_data_stream": Query(lambda t: t.from_data_stream(t.to_data_stream(t.from_path("p"))), None),
    "batch_group_window": Query(
        "SELECT MAX(amount) m FROM p GROUP BY TUMBLE(ts, INTERVAL '5' SECOND)", None, batch=True
    ),
}
