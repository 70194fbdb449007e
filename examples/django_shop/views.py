from collections.abc import Callable
from dataclasses import asdict
from functools import wraps

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST

from examples.django_shop.assistant import assistant
from examples.django_shop.models import Customer
from recado import BadInput, Conflict, NotFound, OverQuota, Reply, TooLarge, User

STATUSES: dict[type[Exception], int] = {
    BadInput: 400,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    OverQuota: 429,
}


def for_customers(view: Callable[..., Reply]) -> Callable[..., JsonResponse]:
    """Authenticate one of the shop's customers, and answer in JSON."""

    @require_POST
    @wraps(view)
    def respond(request: HttpRequest, shop: str, **path: str) -> JsonResponse:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        customer = Customer.objects.filter(shop=shop, token=token).first()
        if customer is None:
            return JsonResponse({"detail": "Unknown token."}, status=401)
        try:
            return JsonResponse(asdict(view(request, User(customer.username, tenant=shop), **path)))
        except tuple(STATUSES) as error:
            return JsonResponse({"detail": str(error)}, status=STATUSES[type(error)])

    return respond


@for_customers
def chat(request: HttpRequest, user: User) -> Reply:
    form = request.POST
    return assistant.sync.ask(form.get("text", ""), form.get("conversation"), user=user)


@for_customers
def approve(request: HttpRequest, user: User, id: str) -> Reply:
    return assistant.sync.approve(id, user=user)


@for_customers
def reject(request: HttpRequest, user: User, id: str) -> Reply:
    return assistant.sync.reject(id, user=user)
