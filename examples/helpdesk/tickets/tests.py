from django.contrib.auth.models import User
from django.test import TestCase

from .models import Ticket


class MyTickets(TestCase):
    def test_lists_a_ticket(self):
        user = User.objects.create(username="owner")
        Ticket.objects.create(owner=user, title="Printer")
        self.client.force_login(user)
        self.assertEqual(self.client.get("/tickets/").json(), {"titles": ["Printer"]})
