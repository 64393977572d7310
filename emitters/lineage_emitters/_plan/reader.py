"""This module reads a compiled plan out of the JVM.

Flink's JSON has the expressions, but leaves out temporary tables and cannot be written for every plan.
So the nodes and their tables come from the plan's Java objects, and the JSON is matched to them by id.
"""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from lineage_emitters._plan.model import Json, Node, Plan, Table

_NAMING_OPTIONS = (
    *("connector", "topic", "properties.bootstrap.servers", "path", "url", "table-name"),
    *("location", "catalog-type", "catalog-impl", "uri"),
)
# The private fields in which nodes keep their calls to functions.
_CALL_FIELDS = ("projection", "condition", "invocation", "aggCalls")
# Flink cannot write these batch nodes as JSON, though it can write these private fields of theirs.
_UNWRITABLE = {
    "BatchExecPythonCalc": ("projection",),
    "BatchExecPythonCorrelate": ("invocation",),
    "BatchExecPythonGroupAggregate": ("grouping", "aggCalls"),  # Its `auxGrouping` repeats the keys.
    "BatchExecPythonOverAggregate": ("overSpec",),
    "BatchExecSortMergeJoin": ("joinType", "leftKeys", "rightKeys", "nonEquiCondition"),
    "BatchExecAdaptiveJoin": ("joinSpec",),
}
_JSON_NAMES = {"invocation": "functionCall"}
_SERDE = "org.apache.flink.table.planner.plan.nodes.exec.serde"


def read_plan(t_env: Any, compiled: Any) -> Plan:
    from py4j.protocol import Py4JError
    from pyflink.util.exceptions import JavaException

    try:
        return _read(t_env, compiled)
    except (Py4JError, JavaException, AttributeError) as error:  # Another release, or a catalog is down.
        return Plan([], [], f"not even the plan's tables can be read ({' '.join(str(error).split()[:40])})")


def _read(t_env: Any, compiled: Any) -> Plan:
    j_nodes: dict[int, Any] = {}
    for root in compiled._j_compiled_plan.unwrap().getExecNodeGraph().getRootNodes():
        _collect(root, j_nodes)
    specs, problem = _specs(t_env, compiled, list(j_nodes.values()))
    positions = {node_id: position for position, node_id in enumerate(j_nodes)}
    nodes = []
    for node_id, j_node in j_nodes.items():
        kind = re.sub("^(Stream|Batch)Exec", "", _class(j_node))
        inputs = [positions[each.getId()] for each in _inputs(j_node)]
        row = j_node.getOutputType()
        fields = list(row.getFieldNames()) if row.getTypeRoot().name() == "ROW" else []
        nodes.append(Node(kind, inputs, fields, specs.get(node_id, {}), _table(t_env, kind, j_node)))
    return Plan(nodes, [t_env.get_current_catalog(), t_env.get_current_database()], problem)


def _collect(j_node: Any, found: dict[int, Any]) -> None:
    if j_node.getId() not in found:
        for each in _inputs(j_node):
            _collect(each, found)
        found[j_node.getId()] = j_node


def _inputs(j_node: Any) -> Iterator[Any]:
    """A multiple-input node only wraps others, which are taken in its place."""
    for edge in j_node.getInputEdges():
        source = edge.getSource()
        yield source.getRootNode() if _class(source) == "BatchExecMultipleInput" else source


def _class(j_object: Any) -> str:
    return str(j_object.getClass().getSimpleName())


def _specs(t_env: Any, compiled: Any, j_nodes: list[Any]) -> tuple[dict[int, Json], str | None]:
    from py4j.protocol import Py4JJavaError

    try:
        try:
            return {spec["id"]: spec for spec in json.loads(compiled.as_json_string())["nodes"]}, None
        except Py4JJavaError:
            with _inline_functions_named(j_nodes):
                writer = _json_writer(t_env)
                return {j_node.getId(): _spec(writer, j_node) for j_node in j_nodes}, None
    except Py4JJavaError as error:
        cause = error.java_exception
        while cause.getCause():
            cause = cause.getCause()
        return {}, f"Flink cannot write this plan as JSON ({cause.getMessage()})"


def _json_writer(t_env: Any) -> Any:
    """The planner has a class loader of its own, so its classes are reached only by reflection."""
    from pyflink.java_gateway import get_gateway
    from pyflink.util.java_utils import to_jarray

    lang = get_gateway().jvm.java.lang
    context = t_env._j_tenv.getPlanner().createSerdeContext()
    serde = context.getClass().getClassLoader().loadClass(f"{_SERDE}.CompiledPlanSerdeUtil")
    create = serde.getMethod("createJsonObjectWriter", to_jarray(lang.Class, [context.getClass()]))
    return create.invoke(None, to_jarray(lang.Object, [context]))


def _spec(writer: Any, j_node: Any) -> Json:
    def written(j_value: Any) -> Any:
        return json.loads(writer.writeValueAsString(j_value))

    if fields := _UNWRITABLE.get(_class(j_node)):
        # A field that another release has renamed must be an error, and no absent condition.
        return {_JSON_NAMES.get(name, name): written(_field(j_node, name).get(j_node)) for name in fields}
    return dict(written(j_node))


@contextmanager
def _inline_functions_named(j_nodes: list[Any]) -> Iterator[None]:
    """Flink refuses to write a function that was never registered, so each is lent a name for a moment."""
    from pyflink.java_gateway import get_gateway

    flink = get_gateway().jvm.org.apache.flink.table
    name = flink.functions.FunctionIdentifier.of("inline")
    calls = [_private(j_node, field) for j_node in j_nodes for field in _CALL_FIELDS]
    with ExitStack() as restore:
        for function in _functions(calls):
            slot = _field(function, "resolvedFunction")
            if slot and (resolved := slot.get(function)).isAnonymous():
                restore.callback(slot.set, function, resolved)
                slot.set(
                    function, flink.catalog.ContextResolvedFunction.temporary(name, resolved.getDefinition())
                )
        yield


def _functions(calls: Any) -> Iterator[Any]:
    for call in calls:
        if call is None:
            continue
        if hasattr(type(call), "__iter__"):
            yield from _functions(call)
        elif _field(call, "aggFunction"):
            yield call.getAggregation()
        elif _field(call, "operands"):
            yield call.getOperator()
            yield from _functions(call.getOperands())
        else:
            yield from _functions([_private(call, "expr")])


def _field(j_object: Any, name: str) -> Any:
    j_class = j_object.getClass()
    while j_class:
        for field in j_class.getDeclaredFields():
            if field.getName() == name:
                field.setAccessible(True)
                return field
        j_class = j_class.getSuperclass()
    return None


def _private(j_object: Any, name: str) -> Any:
    field = _field(j_object, name)
    return field.get(j_object) if field else None


def _table(t_env: Any, kind: str, j_node: Any) -> Table | None:
    if kind == "TableSourceScan":
        j_spec = j_node.getTableSourceSpec()
    elif kind == "Sink":
        j_spec = j_node.getTableSinkSpec()
    elif kind == "LookupJoin":
        j_spec = _private(j_node, "temporalTableSourceSpec").getTableSourceSpec()
    else:
        return None
    j_context = j_spec.getContextResolvedTable()
    j_table = j_context.getResolvedTable()
    path = [] if j_context.isAnonymous() else list(j_context.getIdentifier().toList())
    columns, metadata = {}, {}
    for j_column in j_table.getResolvedSchema().getColumns():
        name, flink_type = j_column.getName(), j_column.getDataType().getLogicalType().asSummaryString()
        if j_column.isPhysical():
            columns[name] = flink_type
        elif _class(j_column) == "MetadataColumn":
            metadata[j_column.getMetadataKey().orElse(name)] = [name, flink_type]
    options = _options(t_env, j_context, path)
    kept = {key: options[key] for key in _NAMING_OPTIONS if key in options}
    return Table(path, kept, columns, metadata, list(j_table.getPartitionKeys()))


def _options(t_env: Any, j_context: Any, path: list[str]) -> dict[str, str]:
    """Read the table's options or, for Iceberg, its catalog's settings and the table's location."""
    from pyflink.java_gateway import get_gateway
    from pyflink.util.exceptions import TableException

    try:
        options = dict(j_context.getResolvedTable().getOptions())
    except TableException:
        return {}  # A table made from a DataStream has none, and says so by throwing.
    apache = get_gateway().jvm.org.apache
    j_catalog = j_context.getCatalog().orElse(None)
    with ExitStack() as cleanup:
        if j_catalog and j_catalog.getClass().getName() == "org.apache.iceberg.flink.FlinkCatalog":
            descriptor = t_env._j_tenv.getCatalogManager().getCatalogDescriptor(path[0]).orElse(None)
            options = dict(descriptor.getConfiguration().toMap()) if descriptor else {}
            name = ".".join(path[1:])
        elif options.get("connector") == "iceberg":
            j_catalog = apache.flink.table.factories.FactoryUtil.createCatalog(
                "lineage",
                {**options, "type": "iceberg"},
                t_env.get_config()._j_table_config,
                get_gateway().jvm.Thread.currentThread().getContextClassLoader(),
            )
            cleanup.callback(j_catalog.close)
            database, table = path[1:] or ("", "")
            name = f"{options.get('catalog-database', database)}.{options.get('catalog-table', table)}"
        else:
            return options
        if base := options.get("base-namespace"):
            name = f"{base}.{name}"
        location = (
            j_catalog.catalog().loadTable(apache.iceberg.catalog.TableIdentifier.parse(name)).location()
        )
    return {**options, "connector": "iceberg", "location": location, "table-name": name}
