def compare(a, b):
    return (a > b) - (a < b)
