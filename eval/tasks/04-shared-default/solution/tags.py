def add_tag(tag, tags=()):
    return [*tags, tag]
