def totals(pairs):
    sums = {}
    for category, cents in pairs:
        sums[category] = sums.get(category, 0) + cents
    return sums
