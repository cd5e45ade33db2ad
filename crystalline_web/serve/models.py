from django.db import models


class KeyCheck(models.Model):
    """The one row by which a process learns that it has the key that this database was made with."""

    proof = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "key check"
