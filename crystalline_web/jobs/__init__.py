"""Pending work. It is a row, written with the change; a Celery message only hurries it."""
