from amounts import format_cents, parse_cents
from totals import totals


def summary(text):
    rows = [line.split(",") for line in text.splitlines() if line.strip()]
    sums = totals((category, parse_cents(amount)) for category, amount in rows)
    lines = [*sorted(sums.items()), ("total", sum(sums.values()))]
    return "\n".join(f"{name} {format_cents(cents)}" for name, cents in lines)
