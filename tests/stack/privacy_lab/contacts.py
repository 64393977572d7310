from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.udf.register("greet", lambda email: f"Dear <{email}>,")

for table in ("customers", "leads", "staff"):
    spark.sql(
        f"INSERT INTO lake.crm.{table} VALUES (1, 'ann@{table}.test', 'NO'), (2, 'bo@{table}.test', 'SE')"
    )

spark.sql("INSERT INTO lake.mart.hashed SELECT id, sha2(email, 256), country FROM lake.crm.customers")

spark.sql("CREATE TABLE lake.mart.merged (id long, contact string, country string) PARTITIONED BY (country)")
spark.sql("""
    MERGE INTO lake.mart.merged AS old USING lake.crm.leads AS new ON old.id = new.id
    WHEN MATCHED THEN UPDATE SET contact = new.email
    WHEN NOT MATCHED THEN INSERT (id, contact, country) VALUES (new.id, new.email, new.country)
""")

spark.sql("INSERT INTO lake.mart.greeted SELECT id, greet(email), country FROM lake.crm.staff")
spark.stop()
