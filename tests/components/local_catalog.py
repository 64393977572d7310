"""A catalog in memory, with real Iceberg files in a local folder, stands in for the REST catalog's JVM."""

from types import SimpleNamespace

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update import update_table_metadata

from lab.components.iceberg.store import TableSpec, TableStore
from lab.components.iceberg.tables import Tables


class LocalCatalog(NoopCatalog):
    """It holds one table."""

    def __init__(self, folder):
        super().__init__("local")
        self.folder, self.metadata = folder, None

    def create_namespace_if_not_exists(self, namespace):
        pass

    def create_table(self, name, schema, partition_spec, properties):
        location = self.folder.as_uri()
        self.metadata = new_table_metadata(schema, partition_spec, UNSORTED_SORT_ORDER, location, properties)

    def load_table(self, name="hr.staff"):
        if self.metadata is None:
            raise NoSuchTableError
        return Table(("hr", "staff"), self.metadata, "unused", PyArrowFileIO(), self)

    def commit_table(self, table, requirements, updates):
        self.metadata = update_table_metadata(self.metadata, updates)
        return CommitTableResponse(metadata=self.metadata, metadata_location="unused")


def local_store(folder, **keys):
    """Return the store of a table with these keys of the lab file, and its catalog."""
    tables = object.__new__(Tables)
    tables._catalog = LocalCatalog(folder)
    return TableStore(TableSpec("hr.staff", **keys), SimpleNamespace(get=lambda _: tables)), tables._catalog
