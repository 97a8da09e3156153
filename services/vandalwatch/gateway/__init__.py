"""The one API that tools call."""
