from loans import Shelf, points


class Card:
    total = 7

    def visits_since(self, year):
        return self


def test_a_regular():
    assert points(Card()) > 0


def test_a_shelf():
    shelf = Shelf()
    shelf.add("Emma")
    assert shelf.listing() == ["Emma"]
