import pytest
from kafka import KafkaProducer


@pytest.fixture
def send(lab):
    """Put one record on a topic, as any other client of the broker could."""
    producer = KafkaProducer(bootstrap_servers=lab.env()["KAFKA_BOOTSTRAP_SERVERS"])
    yield lambda topic, **record: producer.send(topic, **record).get(30)
    producer.close()
