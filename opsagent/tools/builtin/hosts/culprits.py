"""When a process or a file is to blame. The largest of anything is no cause while there is room to spare."""

SCARCE_PERCENT = 85
"""As the bundled tools' limits for CPU, memory and disks."""
DOMINANT_SHARE = 0.25
"""Of all that is in use. Less than this leaves most of the trouble unexplained."""
SOON_SECONDS = 86400
"""What runs out within a day cannot wait for the next shift."""


def dominates(taken: float, used: float, capacity: float) -> bool:
    return 100 * used > SCARCE_PERCENT * capacity and taken >= DOMINANT_SHARE * used
