"""A small shop made of real programs, with faults to switch on, recordings of them, and scorers."""
