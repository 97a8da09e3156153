"""Stubs generated from `protos/vandalwatch/v1` by `make stubs`."""
