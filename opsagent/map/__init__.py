"""One model of the user's system, learnt from the sources and cached: its things, links, signals and gaps."""
