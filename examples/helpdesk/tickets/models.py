from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


class Ticket(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    title = models.CharField(max_length=80)
    urgent = models.BooleanField(default=False)
    opened = models.DateTimeField(default=timezone.now)
    closed = models.BooleanField(default=False)

    def is_overdue(self):
        allowed = timedelta(days=1 if self.urgent else 14)
        return not self.closed and timezone.now() > self.opened + allowed
