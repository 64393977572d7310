"""This supplier_summary counts customers as numbers to save memory, and fails: a SHA-256 is no number."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from supplier_summary import summarise

spark = SparkSession.builder.appName("supplier_summary").getOrCreate()
# Otherwise a cast that fails gives null, and the job succeeds with no customers.
spark.conf.set("spark.sql.ansi.enabled", "true")
orders = spark.table("lake.shop.orders").withColumn("customer_hash", F.col("customer_hash").cast("long"))
summarise(orders).writeTo("lake.shop.supplier_summary").overwrite(F.lit(True))
spark.stop()
