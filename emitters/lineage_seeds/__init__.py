"""Reads typed rows from a CSV, TSV, JSON or Parquet file, as people and spreadsheets save it.

    for row in read_rows("staff.csv", {"id": "long", "name": "string", "hired": "date"}, required=["id"]):
        print(row.line, row.values["hired"])

docs/seeds.md lists what is accepted. This package does not import the lab.
"""

from lineage_seeds._reader import Row, SeedError, read_rows

__all__ = ["Row", "SeedError", "read_rows"]
