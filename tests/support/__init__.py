"""Invented inputs, and the means to run and compare platforms."""
