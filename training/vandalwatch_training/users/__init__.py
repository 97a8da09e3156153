"""Fits and measures the user score and the groups, and reruns the M-LSTM paper."""
