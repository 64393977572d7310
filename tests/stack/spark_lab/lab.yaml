version: 1
contract: lineage.yaml
openlineage_version: 1.53.9001
pipelines:
  contacts:
    engine: pyspark
    file: contacts.py
    args: [email]
    jars: ["org.apache.spark:spark-avro_2.12:3.5.10"]
    config: {spark.sql.avro.compression.codec: deflate}
