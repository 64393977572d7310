"""Things done to a lab on purpose: drills, proofs and replays."""
