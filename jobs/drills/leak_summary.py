"""supplier_summary, with each day's top customer. Its author trusts that `customer_hash` is a hash."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from supplier_summary import summarise

if __name__ == "__main__":
    spark = SparkSession.builder.appName("supplier_summary").getOrCreate()
    summarise(spark.table("lake.shop.orders"), F.max_by("customer_hash", "price").alias("top_customer"))
    spark.stop()
