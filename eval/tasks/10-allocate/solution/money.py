def allocate(cents, weights):
    if any(weight < 0 for weight in weights) or not any(weights):
        raise ValueError("Weights must not be negative, and one must be positive")
    if cents < 0:
        return [-part for part in allocate(-cents, weights)]
    shares = [divmod(cents * weight, sum(weights)) for weight in weights]
    parts = [part for part, _ in shares]
    by_loss = sorted(range(len(parts)), key=lambda index: -shares[index][1])
    for index in by_loss[: cents - sum(parts)]:
        parts[index] += 1
    return parts
