"""A ModelAdmin that never saves or deletes a row itself."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crystalline_web.access import impact
from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.access.views.confirming import unconfirmed
from crystalline_web.accounts.models import Account
from crystalline_web.errors import Refusal
from crystalline_web.fluid.errors import sentence

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
else:
    _ModelAdmin = admin.ModelAdmin


def caller_of(request: HttpRequest) -> Caller:
    return replace(cast(Request, request).caller, door="admin")


class _AccountByName(forms.ModelChoiceField):  # type: ignore[type-arg]
    """Typed, since a list of thousands is slow to send and no quicker to choose from."""

    widget = forms.TextInput({"autocapitalize": "none", "autocomplete": "off"})

    def __init__(self, **options: Any) -> None:
        options["to_field_name"] = "username"
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        return Account.objects.get(pk=value).username if isinstance(value, int) else value

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.strip().lower())

    default_error_messages = {"invalid_choice": "There is no account of that name."}


class _Unconfirmed(Exception):
    """Carries the page that asks out of Django's view, and out of its transaction."""


class ThroughActions(_ModelAdmin):
    """Subclasses define `write` and `erase`. Without them, rows can only be looked at."""

    # Whether a write can change who reads what, and so is first tried out.
    changes_access = True
    # What deleting a row means, for the page that asks.
    erasing = ""
    write: Callable[[Caller, Any, Any], None] | None = None
    erase: Callable[[Caller, Any], object] | None = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.write is not None

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.write is not None

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.erase is not None

    def apply(self, request: HttpRequest, change: impact.Change) -> None:
        if not self.changes_access:
            change(caller_of(request))
        elif context := unconfirmed(request, caller_of(request), change):
            raise _Unconfirmed(context)

    def apply_to_each(
        self, request: HttpRequest, rows: Iterable[Any], act: Callable[[Caller, Any], object]
    ) -> None:
        chosen = list(rows)
        self.apply(request, lambda caller: [act(caller, row) for row in chosen])

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        write = self.write
        assert write
        self.apply(request, lambda caller: write(caller, obj, form))

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, [obj])

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        assert self.erase
        self.apply_to_each(request, queryset, self.erase)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What goes with a row is the action's business, not that of the foreign keys."""
        return (
            [f"{row}: {self.erasing}".removesuffix(": ") for row in objs],
            {self.opts.verbose_name_plural: len(objs)},
            set(),
            [],
        )

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Offer what the other model's own list shows."""
        rows = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        if db_field.related_model is Account:
            kwargs["form_class"] = _AccountByName
        return super().formfield_for_foreignkey(db_field, request, queryset=rows, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Without the buttons that open a pop-up, which could not ask before it saves."""
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.is_relation:
            field.widget = field.widget.widget
        return field

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if (refusal := getattr(request, "refusal", None)) is None:
            return form

        def clean(_form: object) -> None:
            raise ValidationError(sentence(refusal.message))

        return type(form.__name__, (form,), {"clean": clean})

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """After a refusal the form comes back as it was filled in, with the reason."""
        try:
            return self._asking(super().changeform_view, request, *args, **kwargs)
        except Refusal as refusal:
            vars(request)["refusal"] = refusal
            return super().changeform_view(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._telling(super().delete_view, request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._telling(super().changelist_view, request, *args, **kwargs)

    def _telling(self, view: Callable[..., Any], request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._asking(view, request, *args, **kwargs)
        except Refusal as refusal:
            if request.method != "POST":
                raise
            messages.error(request, sentence(refusal.message))
            return redirect(request.get_full_path())

    def _asking(self, view: Callable[..., Any], request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return view(request, *args, **kwargs)
        except _Unconfirmed as asked:
            context = self.admin_site.each_context(request) | {"title": "What would this change?"}
            return render(request, "admin/impact.html", context | asked.args[0])

    # The audit log is the one history, whichever door a change came through.

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:access_auditentry_changelist")

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        return None

    log_change = log_deletions = log_addition
