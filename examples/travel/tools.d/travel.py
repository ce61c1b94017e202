def travel_time(distance: float, speed: float) -> dict[str, float]:
    return {"hours": round(distance / speed, 2)}


def add(first: float, second: float) -> dict[str, float]:
    return {"sum": round(first + second, 6)}
