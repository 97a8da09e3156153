"""Scores accounts from their recent events with an M-LSTM."""
