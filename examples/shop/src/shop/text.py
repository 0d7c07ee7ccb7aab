"""Names for product pages."""


def slugify(title):
    """The part of a product's URL that comes from its title."""
    return title.strip().lower().replace(" ", "-")


def initials(name):
    return "".join(word[0].upper() for word in name.split())


def shorten(title):
    return title if len(title) <= 12 else title[:11] + "…"
