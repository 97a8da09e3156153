"""Learning one wiki from what it does: its labels, a candidate model, and the proof that it is better."""
