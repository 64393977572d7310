SET 'openlineage.job.owners.team' = 'team:data';

CREATE TEMPORARY TABLE people (id BIGINT, email STRING, country STRING) WITH (
  'connector' = 'kafka',
  'topic' = 'people',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'properties.group.id' = 'clean',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'avro-confluent',
  'avro-confluent.url' = '${env:SCHEMA_REGISTRY_URL}'
);

CREATE TEMPORARY TABLE moves (id BIGINT, country STRING) WITH (
  'connector' = 'kafka',
  'topic' = 'moves',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'format' = 'avro-confluent',
  'avro-confluent.url' = '${env:SCHEMA_REGISTRY_URL}'
);

EXECUTE STATEMENT SET BEGIN
INSERT INTO lake.crm.contacts /*+ OPTIONS('upsert-enabled' = 'true') */
SELECT id, SHA256('${env:SALT}' || email), country FROM people;
INSERT INTO moves SELECT id, country FROM people;
END;
