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


def first_few(names: list[str], most: int) -> str:
    """`db-1, db-2 and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 20].split())
    if len(line) <= limit:
        return line
    return (line[: limit - 3].rpartition(" ")[0] or line[: limit - 4]) + " ..."


def shorten(text: str, limit: int, skipped_bytes: int = 0) -> str:
    """At most `limit` characters: the head and the tail, and between them how much is left out."""
    if len(text) <= limit and not skipped_bytes:
        return text
    room = min(len(text), max(0, limit - 50))
    head, tail = text[: room * 2 // 3], text[len(text) - room // 3 :]
    # Whole lines where there are any: half a figure would read as another figure.
    head = head.rpartition("\n")[0] if "\n" in head[len(head) // 2 :] else head
    tail = tail.partition("\n")[2] if "\n" in tail[: len(tail) // 2] else tail
    left_out = len(text[len(head) : len(text) - len(tail)].encode(errors="replace")) + skipped_bytes
    return f"{head}\n[... {left_out:,} bytes left out ...]\n{tail}"[:limit]
