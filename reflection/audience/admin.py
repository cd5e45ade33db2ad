"""Yeses in Django admin. Deleting one takes it back."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from crystalline_web.access.admin.base import ThroughActions, caller_of
from crystalline_web.access.caller import Caller
from crystalline_web.access.queries.readers import some_names
from reflection import readers
from reflection.actions import sharing
from reflection.judge import Judge
from reflection.models import Yes


@admin.register(Yes)
class YesAdmin(ThroughActions):
    erasing = "the yes is taken back, and no text is deleted"
    list_display = ["given_at", "giver_name", "domain", "page", "source", "holds"]
    list_filter = ["given_at", ("page__domain", admin.RelatedOnlyFieldListFilter), "giver_name"]
    list_select_related = ["page__domain", "source"]
    search_fields = ["giver_name", "page__path", "page__domain__name", "source__name"]
    fields = ["given_at", "giver_name", "domain", "page", "source", "holds", "for_whom", "repository"]

    def get_queryset(self, request: HttpRequest) -> Any:
        served = list(caller_of(request).snapshot.domains_by_id)
        return super().get_queryset(request).filter(page__domain__in=served)

    @admin.display(ordering="page__domain__name")
    def domain(self, row: Yes) -> str:
        return row.page.domain.name

    @admin.display(boolean=True)
    def holds(self, row: Yes) -> bool:
        world = Caller.owner().snapshot
        given = Judge(world, world.domains_by_id[row.page.domain_id], row.page_id).yeses
        return any(yes.id == row.pk and yes.holds for yes in given.get((row.page_id, row.source.name), ()))

    def for_whom(self, row: Yes) -> str:
        on_github = f"; {len(readers.read(row.github)):,} on GitHub" if row.github else ""
        return some_names(Caller.owner().snapshot, readers.read(row.accounts)) + on_github

    def erase(self, caller: Caller, row: Yes) -> None:
        sharing.take_back(caller, row.page.domain.name, row.pk)
