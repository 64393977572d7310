from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.sql("""
    insert overwrite lake.shop.sales
    select order_id, sha2(email, 256), name, city, country, segment, item, category, channel, carrier,
      placed_at, due_on, weight, shipping, quantity * price - discount
    from lake.shop.orders join lake.shop.customers using (customer_id)
    where status <> 'cancelled'
""")
spark.stop()
