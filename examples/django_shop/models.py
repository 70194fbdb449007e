"""The shops' own models. They know nothing of the assistant."""

from django.db import models, transaction


class OutOfStock(Exception):
    pass


class Shop(models.Model):
    slug = models.SlugField(primary_key=True)
    name = models.CharField(max_length=100)


class Customer(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE)
    username = models.CharField(max_length=100)
    token = models.CharField(max_length=100, unique=True)

    class Meta:
        unique_together = ("shop", "username")


class Product(models.Model):
    name = models.CharField(max_length=100)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    supplier = models.CharField(max_length=100)  # Not for customers.
    stock = models.PositiveIntegerField()

    def take(self, units: int) -> None:
        """A negative number puts units back."""
        enough = Product.objects.filter(pk=self.pk, stock__gte=max(units, 0))
        if not enough.update(stock=models.F("stock") - units):
            raise OutOfStock(self.name)


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE)
    status = models.CharField(max_length=20, default="open")
    staff_note = models.TextField(blank=True)  # Not for customers.
    version = models.PositiveIntegerField(default=1)


class Item(models.Model):
    order = models.ForeignKey(Order, models.CASCADE)
    product = models.ForeignKey(Product, models.PROTECT)
    quantity = models.PositiveIntegerField()


class Change(models.Model):
    """Committed with the change itself, so it tells afterwards whether that happened."""

    key = models.CharField(max_length=64, primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE)


@transaction.atomic
def seed() -> None:
    """Two shops, each with a customer called ana. They are different people."""
    if Shop.objects.exists():
        return
    for slug, name, goods in (("tea", "The Tea House", "Sencha"), ("ink", "Ink & Co", "Notebook")):
        shop = Shop.objects.create(slug=slug, name=name)
        ana = Customer.objects.create(shop=shop, username="ana", token=f"ana-{slug}-token")
        product = Product.objects.create(name=goods, price=12, supplier="Acme Wholesale", stock=3)
        order = Order.objects.create(customer=ana, staff_note="Often pays late.")
        Item.objects.create(order=order, product=product, quantity=1)
