"""The journal stores every event, repairs it, and relays it to the lineage backend."""
