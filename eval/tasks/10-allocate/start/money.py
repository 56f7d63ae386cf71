def allocate(cents, weights):
    return [int(cents * weight / sum(weights)) for weight in weights]
