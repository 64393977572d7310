"""Make random queries over the corpus's tables. Names are reused on purpose, so that a wrong guess shows."""

TABLES = {
    "customers": {"customer_id": "number", "name": "text", "email": "text", "country": "text"}
    | {"address": "struct", "tags": "list"},
    "orders": {
        "order_id": "number",
        "customer_id": "number",
        "amount": "number",
        "status": "text",
        "note": "text",
    },
    "leads": {
        "lead_id": "number",
        "referrer_id": "number",
        "email": "text",
        "name": "text",
        "country": "text",
    },
}
NAMES = ("name", "email", "country", "note", "customer_id", "amount", "address", "city", "a", "b")
CONSTANTS = {"text": "'NO'", "number": "2", "list": "['web']", "struct": "{'city': 'x', 'street': 'y'}"}


class Queries:
    """A query is its text, and its columns with their kinds. Not every one is valid."""

    def __init__(self, random):
        self._random = random
        self._aliases = 0

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _chance(self, share):
        return self._random.random() < share

    def query(self, depth, ctes=(), kinds=None):
        if depth and self._chance(0.25):
            name, (body, columns) = self._pick("orders", "x", "y"), self.query(depth - 1, ctes)
            header = name
            if self._chance(0.3):
                columns = dict(zip(self._random.sample(NAMES, len(columns)), columns.values(), strict=True))
                header = f"{name} ({', '.join(columns)})"
            main, result = self.query(depth - 1, {**dict(ctes), name: columns}, kinds)
            return f"with {header} as ({body}) select * from ({main}) w", result
        if depth and self._chance(0.25):
            left, columns = self.query(depth - 1, ctes, kinds)
            if not kinds and self._chance(0.2):
                right, more = self.query(depth - 1, ctes)
                return f"({left}) union all by name ({right})", columns | more
            right, _ = self.query(depth - 1, ctes, list(columns.values()))
            word = self._pick("union all", "union all", "union", "except", "intersect")
            return f"({left}) {word} (select * from ({right}) u)", columns
        return self._select(depth, dict(ctes), kinds)

    def _source(self, depth, ctes):
        self._aliases += 1
        alias = f"t{self._aliases}"
        if ctes and self._chance(0.6):
            name = self._pick(*ctes)
            return f"{name} {alias}", alias, ctes[name]
        if depth and self._chance(0.6):
            body, columns = self.query(depth - 1, ctes)
            return f"({body}) {alias}", alias, columns
        name = self._pick(*TABLES)
        return f"shop.{name} {alias}", alias, TABLES[name]

    def _select(self, depth, ctes, kinds):
        text, alias, columns = self._source(depth, ctes)
        sources, star = {alias: columns}, dict(columns)
        if self._chance(0.4):
            other, name, more = self._source(depth, ctes)
            sources[name] = more
            shared = [each for each in columns if each in more]
            word = self._pick("join", "left join", "full join")
            if shared and all(columns[each] == more[each] for each in shared) and self._chance(0.5):
                text, star = f"{text} {word} {other} using ({', '.join(shared)})", columns | more
            else:
                keys = (self._value("number", [(each, sources[each])], 0) for each in sources)
                text, star = (
                    f"{text} {word} {other} on {' = '.join(keys)}",
                    None if shared else columns | more,
                )
        scope = list(sources.items())
        if self._chance(0.3):
            text += f" where {self._condition(scope, 1)}"
        if star and not kinds and self._chance(0.25):
            name = self._pick(*star)
            form = self._pick("*", "*", "exclude", "replace")
            if form == "exclude" and len(star) > 1:
                return f"select * exclude ({name}) from {text}", {
                    each: star[each] for each in star if each != name
                }
            if form == "replace":
                return f"select * replace ({self._value(star[name], scope, 1)} as {name}) from {text}", star
            return f"select * from {text}", star
        kinds = kinds or [
            self._pick("text", "text", "number", "struct", "list") for _ in range(self._pick(2, 3))
        ]
        names = self._random.sample(NAMES, len(kinds))
        values = [self._value(kind, scope, 2) for kind in kinds]
        if self._chance(0.2):
            values[1:] = (f"max({each})" for each in values[1:])
            text += f" group by {self._pick('1', 'all')}"
            text += f" having min({self._value('number', scope, 0)}) < 4" if self._chance(0.3) else ""
        elif self._chance(0.2):
            over = f"partition by {self._value('text', scope, 0)} order by {self._value('number', scope, 0)}"
            values[0] = f"min({values[0]}) over ({over})"
        if self._chance(0.1):
            text += " order by all limit 3"
        listed = ", ".join(f"{value} as {name}" for value, name in zip(values, names, strict=True))
        distinct = "distinct " if self._chance(0.1) else ""
        return f"select {distinct}{listed} from {text}", dict(zip(names, kinds, strict=True))

    def _condition(self, scope, depth):
        if depth and self._chance(0.3):
            inner = [("s", TABLES["orders"])]
            test = f"{self._value('number', inner, 0)} = {self._value('number', scope, 0)}"
            return f"{self._pick('', 'not ')}exists (select * from shop.orders s where {test})"
        return self._pick(f"{self._value('number', scope, 0)} < 4", f"{self._value('text', scope, 0)} < 'f'")

    def _value(self, kind, scope, depth):
        def of(inner):
            return self._value(inner, scope, depth - 1)

        def condition():
            return self._condition(scope, 0)

        if depth and self._chance(0.55):
            forms = {
                "text": [
                    lambda: f"md5({of('text')})",
                    lambda: f"({of('text')} || {of('text')})",
                    lambda: f"shout({of('text')})",
                    lambda: f"({of('text')}).lower()",
                    lambda: f"({of('struct')}).{self._pick('city', 'street')}",
                    lambda: f"({of('list')})[1]",
                    lambda: f"cast({of('struct')} as varchar)",
                    lambda: f"to_json({self._pick(*scope)[0]})::varchar",
                    lambda: f"(select max(note || {of('text')}) from shop.orders where {condition()})",
                ],
                "number": [lambda: f"({of('number')} + {of('number')})", lambda: f"length({of('text')})"],
                "list": [
                    lambda: f"[{of('text')}, {of('text')}]",
                    lambda: f"list_transform({of('list')}, lambda name: name || {of('text')})",
                ],
                "struct": [
                    lambda: f"{{'city': {of('text')}, 'street': {of('text')}}}",
                    lambda: f"{{'street': {of('text')}, 'city': {of('text')}}}",
                ],
            }
            return self._pick(
                *forms[kind],
                lambda: f"coalesce({of(kind)}, {of(kind)})",
                lambda: f"case when {condition()} then {of(kind)} else {of(kind)} end",
            )()
        found = [(alias, name) for alias, columns in scope for name in columns if columns[name] == kind]
        if not found:
            return CONSTANTS[kind]
        alias, name = self._pick(*found)
        is_unique = sum(name in columns for _, columns in scope) == 1
        return name if is_unique and self._chance(0.5) else f"{alias}.{name}"
