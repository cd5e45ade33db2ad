"""How the apps above this one hear of GitHub."""

from django.dispatch import Signal

# In the webhook's transaction: `ref` of the repository of `domain` now stands at `commit`.
branch_pushed = Signal()
