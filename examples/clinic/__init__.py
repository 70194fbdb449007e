"""Appointments at a clinic whose diary loses answers. See docs/clinic.md."""
