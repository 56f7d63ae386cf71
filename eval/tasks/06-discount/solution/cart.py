def total(items, percent_off=0):
    """Items are (name, cents) pairs."""
    return sum(cents for _, cents in items) * (100 - percent_off) // 100
