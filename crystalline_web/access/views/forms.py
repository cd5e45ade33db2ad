"""The forms' fields. Whether a value is acceptable is for the actions to say."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest

from crystalline_web.accounts.sign_in import Throttled
from crystalline_web.errors import Conflict, Invalid, NotFound, Unauthenticated

ROLES = [
    ("viewer", "Viewer: reads shared domains"),
    ("editor", "Editor: also writes and curates"),
    ("admin", "Admin: reads and manages everything"),
    ("none", "None: only what a grant gives"),
]
LEVELS = [
    ("default", "As the role says"),
    ("reader", "Reader: reads and comments"),
    ("contributor", "Contributor: also edits"),
]


def accepted(form: forms.Form, act: Callable[..., object]) -> Any:
    """What `act` gives for a valid form's fields, or else True. None when the form shows a refusal."""
    if not form.is_valid():
        return None
    try:
        return act(**form.cleaned_data) or True
    except (Invalid, Conflict, NotFound, Unauthenticated, Throttled) as refusal:
        form.add_error(None, refusal.message)
        return None


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def _name(label: str, *, autocomplete: str = "username", help_text: str = "") -> forms.CharField:
    attrs = {"autofocus": True, "autocapitalize": "none", "autocomplete": autocomplete, "spellcheck": "false"}
    return forms.CharField(label=label, max_length=254, help_text=help_text, widget=forms.TextInput(attrs))


def _password(label: str, purpose: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": f"{purpose}-password"})
    return forms.CharField(label=label, strip=False, max_length=1024, widget=widget, **options)


class SignIn(forms.Form):
    username = _name("Account name")
    password = _password("Password", "current")


class AskForReset(forms.Form):
    name_or_email = _name("Account name or email address")


class NewPassword(forms.Form):
    password = _password("New password", "new", help_text="At least 8 characters.")
    again = _password("The same again", "new")

    def clean(self) -> dict[str, Any]:
        again = self.cleaned_data.pop("again", None)
        if again and again != self.cleaned_data.get("password", again):
            self.add_error("again", "The two passwords differ.")
        return self.cleaned_data


class ChangePassword(NewPassword):
    current = _password("Current password", "current", required=False)
    field_order = ["current"]


class Details(forms.Form):
    display = forms.CharField(label="Display name", max_length=120, required=False)
    email = forms.EmailField(label="Email address", required=False)


class OwnDetails(Details):
    current = _password(
        "Password", "current", required=False, help_text="Needed only to change your email address."
    )


class SetUp(NewPassword, Details):
    name = _name("Account name")
    field_order = ["name", "display", "email"]


class Rights(Details):
    role = forms.ChoiceField(choices=ROLES)
    reflection = forms.ChoiceField(label="On the pages of shared domains", choices=LEVELS)


class Invitation(Rights):
    name = _name("Account name", autocomplete="off", help_text="Letters, digits and . @ + - _")
    field_order = ["name"]


class NewDomain(forms.Form):
    name = _name("Name", autocomplete="off", help_text="Letters, digits and . - _")
    origin = forms.CharField(
        label="GitHub repository",
        required=False,
        help_text="As owner/repo[/path][@branch]. Leave it empty to start a new folder on the server.",
    )
    private = forms.BooleanField(label="Private: only you, its members and admins read it", required=False)


class ViewAs(forms.Form):
    name = _name("Account name", autocomplete="off", help_text="Or visitor, while anonymous reading is on.")
    name.widget.attrs["list"] = "account-names"
