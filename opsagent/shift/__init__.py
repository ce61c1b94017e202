"""The ends of a shift: the brief that opens it, and the write-up of an incident."""
