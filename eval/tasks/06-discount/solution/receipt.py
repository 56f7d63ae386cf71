from cart import total


def receipt(items, percent_off=0):
    lines = [f"{name}: {cents}" for name, cents in items]
    if percent_off:
        lines.append(f"Discount: {percent_off}%")
    lines.append(f"Total: {total(items, percent_off)}")
    return "\n".join(lines)
