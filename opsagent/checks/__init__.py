"""Health checks: what they are, how they are judged, and what is remembered and told of them."""
