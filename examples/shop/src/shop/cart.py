"""A customer's cart."""

from .prices import gross

FREE_SHIPPING_FROM = 5000


class Cart:
    def __init__(self):
        self.lines = []

    def add(self, cents: int, quantity: int = 1):
        if quantity < 1:
            raise ValueError("the quantity must be at least 1")
        self.lines.append(cents * quantity)

    def total(self):
        net = sum(self.lines)
        return gross(net) + (0 if net >= FREE_SHIPPING_FROM else 490)
