"""Numbers and lists, as the report's sentences give them."""

from collections.abc import Sequence

TOLD_MARK = "†"


def counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.15g} {one if count == 1 else many or f'{one}s'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c". A longer list than `most` ends in a count of the rest."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    if any(", " in item for item in items):
        return "; ".join(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is not."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{100 * share:.1f}%"


def share_of(share: float) -> str:
    return "half" if share == 0.5 else f"{100 * share:g}% of"


def signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")


def span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{low:z.1f} to {high:z.1f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def probability(error: float) -> str:
    """1 − `error`, with the digits that tell one confident answer from another."""
    if error == 0:
        return "1, to rounding"
    if error < 1e-4:
        return f"1 − {error:.0e}".replace("e-0", "e-")
    return f"{1 - error:.{2 if error > 0.01 else 4}f}"
