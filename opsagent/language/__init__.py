"""Numbers, units and times as people write them."""
