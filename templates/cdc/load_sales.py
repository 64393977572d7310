"""load-sales copies each order into PostgreSQL, with the number of its changes (PySpark)."""

import os

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("load_sales").getOrCreate()
changes = spark.table("lake.shop.order_history").groupBy("id").agg(F.count("status").alias("changes"))
facts = spark.table("lake.shop.order_facts")
sales = facts.join(changes, facts.order_id == changes.id).select(
    "order_id", "item", "amount", "status", "country", "changes"
)
login = {"user": os.environ["DATABASE_USER"], "password": os.environ["DATABASE_PASSWORD"]}
# Emptied and not dropped, since dbt's views depend on the table.
sales.write.option("truncate", "true").jdbc(
    os.environ["DATABASE_JDBC_URL"], "reporting.sales", mode="overwrite", properties=login
)
spark.stop()
