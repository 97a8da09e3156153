"""Corpora, fitting and evaluation of the models."""
