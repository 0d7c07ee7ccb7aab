from django.urls import path
from tickets import views

urlpatterns = [
    path("tickets/", views.my_tickets),
    path("tickets/new/", views.open_ticket),
    path("tickets/<int:pk>/close/", views.close_ticket),
]
