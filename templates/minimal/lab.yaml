# One Spark job, from a CSV file into an Iceberg table. `lab up` runs it, and checks it against the contract.
version: 1
contract: lineage.yaml

datasets:
  contacts:
    table: crm.contacts
    columns: {name: string, email_hash: string}

pipelines:
  contacts:
    engine: pyspark
    file: contacts.py
    args: [people.csv]
