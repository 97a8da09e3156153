"""Reads export XML and edit JSONL as one stream of revisions."""
