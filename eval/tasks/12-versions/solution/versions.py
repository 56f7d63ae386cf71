import re

NUMBER = "(0|[1-9][0-9]*)"
LIST = r"([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)"
VERSION = re.compile(rf"{NUMBER}\.{NUMBER}\.{NUMBER}(?:-{LIST})?(?:\+{LIST})?")


def _key(version):
    match = VERSION.fullmatch(version)
    names = match[4].split(".") if match and match[4] else []
    if not match or any(re.fullmatch("0[0-9]+", name) for name in names):
        raise ValueError(f"Not a version: {version!r}")
    prerelease = [(0, int(name)) if name.isdigit() else (1, name) for name in names]
    return int(match[1]), int(match[2]), int(match[3]), not names, prerelease


def compare(a, b):
    return (_key(a) > _key(b)) - (_key(a) < _key(b))
