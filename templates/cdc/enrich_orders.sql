-- Joins each order with its customer, hashes the email, and keeps the result up to date in Iceberg.

CREATE TEMPORARY TABLE customers (
  id BIGINT,
  name STRING,
  email STRING,
  country STRING,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'cdc.public.customers',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'properties.group.id' = 'enrich-orders',
  -- Debezium writes in transactions, so that a crash doubles no change.
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-avro-confluent',
  'debezium-avro-confluent.url' = '${env:SCHEMA_REGISTRY_URL}'
);

CREATE TEMPORARY TABLE orders (
  id BIGINT,
  customer_id BIGINT,
  item STRING,
  amount DECIMAL(10, 2),
  status STRING,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'cdc.public.orders',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'properties.group.id' = 'enrich-orders',
  'properties.isolation.level' = 'read_committed',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-avro-confluent',
  'debezium-avro-confluent.url' = '${env:SCHEMA_REGISTRY_URL}'
);

INSERT INTO lake.shop.order_facts
SELECT o.id, o.item, o.amount, o.status, SHA256(c.email), c.country
FROM orders AS o
JOIN customers AS c ON c.id = o.customer_id;
