# Each way of copying has a source of its own, so one start of Spark gives three separate verdicts.
version: 1
contract: lineage.yaml
datasets:
  customers: {table: crm.customers, columns: &people {id: long, email: string, country: string}}
  leads: {table: crm.leads, columns: *people}
  staff: {table: crm.staff, columns: *people}
  hashed: {table: mart.hashed, columns: &contacts {id: long, contact: string, country: string}}
  merged: {table: mart.merged}
  greeted: {table: mart.greeted, columns: *contacts}
pipelines:
  contacts: {engine: pyspark, file: contacts.py}
