from django.contrib.auth.decorators import login_required
from django.core.mail import send_mail
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from .forms import TicketForm
from .models import Ticket


@login_required
def my_tickets(request):
    tickets = Ticket.objects.filter(owner=request.user).order_by("title")
    return JsonResponse({"titles": [ticket.title for ticket in tickets]})


@login_required
@require_POST
def open_ticket(request):
    form = TicketForm(request.POST)
    if not form.is_valid():
        return JsonResponse({"invalid": sorted(form.errors)}, status=400)
    form.instance.owner = request.user
    return JsonResponse({"id": form.save().pk}, status=201)


@login_required
@require_POST
def close_ticket(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk, owner=request.user)
    ticket.closed = True
    ticket.save()
    send_mail(f"Closed: {ticket.title}", "Thank you.", "help@example.com", [request.user.email])
    return JsonResponse({"closed": ticket.pk})
