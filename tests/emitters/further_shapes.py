"""Queries of the corpus's tables that Flink plans in ways which no shape of the corpus reaches.

Each is one text for DuckDB and Flink, or a pair of DuckDB's spelling and Flink's.
"""

from benchmarks.corpus import shapes

_DUCKDB = {shape.name: shape.sql for shape in shapes("duckdb")}
_PLACE = "row(city string, street string)"

FURTHER = {
    # The corpus has these two without Flink's spelling, whose ROW types the SQL witness cannot parse.
    "struct_build": (
        _DUCKDB["struct_build"],
        """select customer_id, cast(row(md5(email), name) as row(secret string, name string)) as person
        from shop.customers""",
    ),
    "struct_through": (
        _DUCKDB["struct_through"],
        """select s.person.name as name
        from (select cast(row(email, name) as row(email string, name string)) as person from shop.customers) s
        """,
    ),
    "struct_renamed": (
        "select {'street': c.address.city, 'city': c.address.street} as home from shop.customers c",
        "select cast(address as row(street string, city string)) as home from shop.customers",
    ),
    "struct_union": (
        """select address from shop.customers
        union all select {'city': country, 'street': md5(email)} from shop.leads""",
        """select address from shop.customers
        union all select row(country, md5(email)) from shop.leads""",
    ),
    "struct_chosen": (
        """select case when customer_id > 3 then address else {'city': country, 'street': name} end as home
        from shop.customers""",
        f"""select case when customer_id > 3 then address else cast(row(country, name) as {_PLACE}) end
        as home from shop.customers""",
    ),
    "struct_in_struct": (
        "select {'name': name, 'home': address} as person from shop.customers",
        f"select cast(row(name, address) as row(name string, home {_PLACE})) as person from shop.customers",
    ),
    "struct_filter": "select name from shop.customers c where c.address.city = 'Delft'",
    "struct_unnest": """select c.address.street as street, t.tag
        from shop.customers c cross join unnest(c.tags) as t (tag) where t.tag <> 'web'""",
    "unnest_joined": """select c.name as a, l.name as b, t.tag
        from shop.leads l join shop.customers c on l.country = c.country
        cross join unnest(c.tags) as t (tag)""",
    "udf_filter": "select name from shop.customers where shout(country) = 'NL'",
    "udf_nested": "select shout(md5(email)) as a, md5(shout(name)) as b from shop.customers",
    "except_all": "select country, name from shop.customers except all select country, name from shop.leads",
    "intersect_all": """select country, name from shop.customers
        intersect all select country, name from shop.leads""",
    "not_in": "select email from shop.leads where name not in (select name from shop.customers)",
    "exists_or": """select name from shop.customers c where country = 'IE'
        or exists (select * from shop.orders o where o.customer_id = c.customer_id and amount > 50)""",
    "scalar_alone": "select order_id, amount - (select min(lead_id) from shop.leads) as n from shop.orders",
    "cube": """select status, note, max(amount) as top, grouping(status) as subtotal from shop.orders
        group by cube (status, note)""",
    "two_distincts": """select customer_id, count(distinct status) as a, sum(distinct amount) as b,
        max(note) as c from shop.orders group by customer_id""",
    "sum_of_union": """select name, sum(id) as total from (select name, customer_id as id from shop.customers
        union all select email, lead_id from shop.leads) u group by name""",
    "two_windows": """select lag(note, 1, 'none') over (partition by status order by order_id) as a,
        lead(status, 2, 'none') over (partition by customer_id order by amount) as b,
        sum(2) over (order by order_id) as c from shop.orders""",
    "two_orders": """select lag(note, 1, 'none') over (partition by status order by order_id) as a,
        lag(order_id, 2, 0) over (partition by status order by amount) as b from shop.orders""",
    "top_rank": """select note, place
        from (select note, rank() over (partition by status order by amount) as place from shop.orders) o
        where place <= 2""",
    "reused": """with paid as (select customer_id, max(note) as note, sum(amount) as total from shop.orders
        where status = 'paid' group by customer_id)
        select a.note, b.total from paid a join paid b on a.customer_id = b.customer_id + 1""",
    "reused_scan": """select a.note, b.order_id
        from (select note, customer_id from shop.orders where amount > 20) a
        join (select order_id, customer_id from shop.orders where amount > 20) b
        on a.customer_id = b.customer_id""",
    "range_join": "select o.note, l.name from shop.orders o left join shop.leads l on o.order_id < l.lead_id",
}
