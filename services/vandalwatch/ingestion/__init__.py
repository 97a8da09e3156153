"""Takes edits in, has them judged, and commits them with their reverts and alerts."""
