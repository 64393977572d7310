from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
people, orders = spark.table("lake.shop.people"), spark.table("lake.shop.orders")
shout = F.udf(lambda name: name.upper())
joined = orders.join(people, orders.person == people.id)
joined.select(orders.id.alias("order_id"), shout("name").alias("label")).writeTo("lake.shop.labels").append()
spark.stop()
