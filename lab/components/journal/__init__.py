"""The journal, which every lab runs to receive its OpenLineage events."""
