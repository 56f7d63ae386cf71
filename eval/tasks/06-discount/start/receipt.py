from cart import total


def receipt(items):
    lines = [f"{name}: {cents}" for name, cents in items]
    lines.append(f"Total: {total(items)}")
    return "\n".join(lines)
