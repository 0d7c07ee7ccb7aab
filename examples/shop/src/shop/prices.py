"""Prices, in cents."""

VAT_PERCENT = 20


def vat(net):
    return round(net * VAT_PERCENT / 100)


def gross(net):
    return net + vat(net)


def format_cents(cents):
    euros, rest = divmod(int(cents), 100)
    return f"€{euros}.{rest:02}"


def unique_tags(tags):
    """The order depends on the hash seed, so ladderpin refuses to pin this one."""
    return list(set(tags))
