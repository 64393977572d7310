"""Copies people into a table, with the email hashed. OpenLineage's Spark listener reports the columns."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
people = spark.read.csv(sys.argv[1], header=True, schema="name string, email string")
# Try F.lower("email") in place of the hash: `lab up` then fails, and shows where the email has gone.
contacts = people.select("name", F.sha2("email", 256).alias("email_hash"))
contacts.writeTo("lake.crm.contacts").overwrite(F.lit(True))
spark.stop()
