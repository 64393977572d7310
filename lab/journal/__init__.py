"""The durable record of every event, its repairs, and the relay to the lineage backend."""
