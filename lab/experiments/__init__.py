"""Drills, proofs and replays are experiments that a user runs on a lab."""
