"""What a series of points shows: its level, its changes and where it is heading."""
