"""Follows live wikis, through EventStreams or by polling."""
