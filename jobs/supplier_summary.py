"""supplier_summary counts orders, customers and revenue per supplier and day (PySpark).

The job holds no lineage code: OpenLineage's Spark listener reports its tables and columns.
"""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def summarise(orders: DataFrame) -> DataFrame:
    return orders.groupBy("supplier", F.to_date("bid_time").alias("bid_date")).agg(
        F.count("order_id").alias("order_count"),
        F.countDistinct("customer_hash").alias("customer_count"),
        F.sum("price").cast("decimal(18,2)").alias("revenue"),
    )


if __name__ == "__main__":
    spark = SparkSession.builder.appName("supplier_summary").getOrCreate()
    summary = summarise(spark.table("lake.shop.orders"))
    # One write replaces every row in one commit, and is one job in the lineage.
    summary.writeTo("lake.shop.supplier_summary").overwrite(F.lit(True))
    spark.stop()
