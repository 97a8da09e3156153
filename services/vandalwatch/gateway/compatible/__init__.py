"""The routes that tools know from Lift Wing and ORES."""
