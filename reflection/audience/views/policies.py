"""A domain's policies, which its manifest holds."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from crystalline_web import manifest
from crystalline_web.access.middleware import Request
from crystalline_web.access.views.forms import accepted, posted
from crystalline_web.engrams.actions.policies import set_policies
from crystalline_web.fluid.editing import form_view
from reflection.audience.views.tabs import frame


class Policies(forms.Form):
    reflection = forms.BooleanField(
        label="Reflection",
        required=False,
        help_text="Agents write pages from the engrams. Switching it off hides the pages and keeps them.",
    )
    read_only = forms.BooleanField(
        label="Read-only", required=False, help_text="Nobody writes to its engrams."
    )


class TeamPolicies(Policies):
    sharing = forms.ChoiceField(
        label="Changes go to GitHub",
        choices=[("proposal", "as a pull request"), ("direct", "straight to the branch")],
    )
    generated_indexes = forms.ChoiceField(
        label="Generated index.md files",
        choices=[("local", "stay on this server"), ("shared", "go to GitHub too")],
    )


@form_view
def policies(request: Request, domain: str) -> HttpResponse:
    managed = request.caller.managed_domain(domain)
    found = manifest.load(managed.root)
    form = (TeamPolicies if managed.origin else Policies)(posted(request), initial=found.policies)

    def save(**values: Any) -> None:
        if changed := {key: values[key] for key in form.changed_data}:
            set_policies(request.caller, domain, changed)

    if accepted(form, save):
        messages.success(request, "The policies are saved.")
        return redirect("domain-policies", domain)
    return render(
        request, "audience/policies.html", frame(request, domain) | {"form": form, "manifest": found}
    )
