"""Works out what is wrong in a snapshot, and why. `ranking.diagnose` is the way in."""
