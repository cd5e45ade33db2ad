"""The audit log."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import URLPattern, path

from crystalline_web.access.admin.base import ThroughActions, caller_of
from crystalline_web.access.models import AuditEntry
from crystalline_web.access.queries import audit
from crystalline_web.errors import Invalid


class _Named(admin.AllValuesFieldListFilter):
    """The empty value would be a link without words."""

    def choices(self, changelist: Any) -> Any:
        return (choice for choice in super().choices(changelist) if choice["display"])


@admin.register(AuditEntry)
class AuditAdmin(ThroughActions):
    list_display = ["at", "actor", "door", "action", "domain", "subject", "details"]
    list_filter = ["at", "action", "door", ("domain", _Named), "actor"]
    search_fields = ["actor", "action", "domain", "subject"]
    date_hierarchy = "at"
    fields = ["at", "actor", "door", "action", "domain", "subject", "details"]
    show_full_result_count = False
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return audit.entries(caller_of(request))

    def details(self, row: AuditEntry) -> str:
        return ", ".join(
            f"{key}: {value}" for key, value in row.detail.items() if value not in ("", None, [])
        )

    def get_urls(self) -> list[URLPattern]:
        export = path("export/", self.admin_site.admin_view(self.export), name="access_auditentry_export")
        return [export, *super().get_urls()]

    def export(self, request: HttpRequest) -> StreamingHttpResponse:
        """All that the list's filters and search match."""
        try:
            rows = self.get_changelist_instance(request).get_queryset(request)
        except IncorrectLookupParameters:
            raise Invalid("that is not a filter of the audit log") from None
        headers = {"Content-Disposition": 'attachment; filename="audit-log.csv"'}
        return StreamingHttpResponse(
            audit.as_csv(rows), content_type="text/csv; charset=utf-8", headers=headers
        )
