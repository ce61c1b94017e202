"""Figures as observations spell them: short, and with their unit."""


def number(value: float) -> str:
    """Whole numbers in full; others to two decimals, or three significant digits where that is more."""
    if float(value).is_integer() and abs(value) < 1e15:
        return str(int(value))
    if not 1 <= abs(value) < 1e15:
        return f"{value:.3g}"
    return f"{value:.2f}".rstrip("0").rstrip(".")


def percent(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0") + "%"


def size(byte_count: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB"):
        if abs(byte_count) < 1024 or unit == "PiB":
            break
        byte_count /= 1024
    return f"{byte_count:.{2 if abs(byte_count) < 10 else 1}f}".rstrip("0").rstrip(".") + f" {unit}"


def span(seconds: float) -> str:
    unit, length = next(
        (unit, length)
        for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
        if abs(seconds) >= length or length == 1
    )
    count = f"{seconds / length:.1f}".removesuffix(".0")
    return f"{count} {unit}{'' if count == '1' else 's'}"
