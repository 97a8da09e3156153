"""Vandalism detection for MediaWiki wikis. Programs use `vandalwatch.client`."""
