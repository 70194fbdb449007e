from django.urls import path

from examples.django_shop import views

urlpatterns = [
    path("<slug:shop>/chat", views.chat),
    path("<slug:shop>/proposals/<id>/approve", views.approve),
    path("<slug:shop>/proposals/<id>/reject", views.reject),
]
