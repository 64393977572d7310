from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.sql("CREATE OR REPLACE TABLE lake.hr.copied USING iceberg AS SELECT * FROM lake.hr.staff")
for name, version in (("by_position", 2), ("by_vector", 3)):
    if not spark.catalog.tableExists(f"lake.hr.{name}"):
        spark.sql(
            f"CREATE TABLE lake.hr.{name} USING iceberg "
            f"TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read') "
            "AS SELECT id FROM range(0, 10, 1, 2)"
        )
        spark.sql(f"DELETE FROM lake.hr.{name} WHERE id % 3 = 0")
        spark.sql(f"DELETE FROM lake.hr.{name} WHERE id = 4")
spark.stop()
