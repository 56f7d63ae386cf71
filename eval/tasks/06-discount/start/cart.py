def total(items):
    """Items are (name, cents) pairs."""
    return sum(cents for _, cents in items)
