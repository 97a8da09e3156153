"""The report on an edit model: how well it finds edits and words, and whom it flags."""
