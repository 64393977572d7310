"""This supplier_summary adds each day's top customer. Its author trusts that `customer_hash` is a hash."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("supplier_summary").getOrCreate()
orders = spark.table("lake.shop.orders")
summary = orders.groupBy("supplier", F.to_date("bid_time").alias("bid_date")).agg(
    F.count("order_id").alias("order_count"),
    F.countDistinct("customer_hash").alias("customer_count"),
    F.sum("price").cast("decimal(18,2)").alias("revenue"),
    F.max_by("customer_hash", "price").alias("top_customer"),
)
summary.writeTo("lake.shop.supplier_summary").overwrite(F.lit(True))
spark.stop()
