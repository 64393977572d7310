CREATE TEMPORARY TABLE changes (
  id BIGINT, site STRING, pay DECIMAL(10, 2), address ROW<city STRING>, tags ARRAY<STRING>,
  PRIMARY KEY (id, site) NOT ENFORCED
) WITH (
  'connector' = 'kafka',
  'topic' = 'staff.changes',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'properties.group.id' = 'upsert',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'debezium-json'
);

INSERT INTO lake.hr.staff SELECT id, site, pay, address, tags FROM changes;
