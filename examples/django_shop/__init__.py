"""Several shops on one Django site. See docs/django.md."""
