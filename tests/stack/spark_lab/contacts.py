import sys

from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
people = spark.read.schema("name string, email string").csv("people.csv")
contacts = people.select("name", functions.sha2(sys.argv[1], 256).alias("contact"))
contacts.write.mode("overwrite").format("avro").save("out/contacts")
spark.stop()
