"""Finds the sentences and words that an edit changed, and tags their parts of speech."""
