import re


def format_cents(cents):
    return f"{cents // 100}.{cents % 100:02d}"


def parse_cents(text):
    match = re.fullmatch(r"([0-9]+)(?:\.([0-9]{1,2}))?", text)
    if not match:
        raise ValueError(f"Not an amount: {text!r}")
    return int(match[1]) * 100 + int((match[2] or "").ljust(2, "0"))
