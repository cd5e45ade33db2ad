"""Sign-in with GitHub through social-auth, which does the OAuth exchange and checks its state.

Its default pipeline would admit any GitHub user and store their token. This one has a single step,
and keeps nothing of the exchange but the user's id and login. So `social_django` needs none of its tables,
and is no installed app: as one, it would load its HTTP and crypto libraries into every command.
"""

from typing import Any

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.http import HttpResponse
from django.shortcuts import redirect
from social_core.backends.github_enterprise import GithubEnterpriseOAuth2
from social_django.strategy import DjangoStrategy

from crystalline_web import config
from crystalline_web.accounts.sign_in import begin_session
from crystalline_web.github import credentials, rest
from crystalline_web.github.actions import people
from crystalline_web.github.models import SignIn


class Strategy(DjangoStrategy):
    def authenticate(self, backend: Any, **kwargs: Any) -> Any:
        """Straight to the pipeline, past the backends that check and throttle passwords."""
        return backend.authenticate(**kwargs | {"strategy": self, "backend": backend})


class Storage:
    """The two things that the exchange asks of social-auth's storage."""

    class user:
        user_model = staticmethod(get_user_model)

    class nonce:
        @staticmethod
        def use(_scope: str, timestamp: int, state: str) -> bool:
            SignIn.objects.filter(began_at__lt=timestamp - GitHub.STATE_LIFETIME).delete()
            return SignIn.objects.get_or_create(state=state, began_at=timestamp)[1]

        @staticmethod
        def consume(_scope: str, timestamp: int, state: str) -> bool:
            return bool(SignIn.objects.filter(state=state, began_at=timestamp).delete()[0])


class GitHub(GithubEnterpriseOAuth2[HttpResponse]):
    """The Enterprise backend serves github.com too, and is the one whose addresses can all be set."""

    name = "github"

    def setting(self, name: str, default: Any = None) -> Any:
        secrets = credentials.load()
        own = {
            "URL": secrets.web_url,
            "API_URL": secrets.api_url,
            "KEY": secrets.client_id,
            "SECRET": secrets.client_secret,
            "REQUESTS_TIMEOUT": rest.TIMEOUT_SECS,
        }
        return own[name] if name in own else super().setting(name, default)

    def get_redirect_uri(self, state: str | None = None) -> str:
        """Behind a proxy the request does not know the address that the App was told."""
        public = config.load().get("service.public_url") or ""
        if public.partition("://")[2] == self.strategy.request_host():
            return f"{public}/complete/github/"
        return super().get_redirect_uri(state)

    def user_data(self, access_token: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return dict(
            self.get_json(
                f"{self.setting('API_URL')}/user", headers={"Authorization": f"token {access_token}"}
            )
        )


def finish(strategy: Any, response: dict[str, Any], **_: Any) -> HttpResponse:
    request = strategy.request
    user = people.User(int(response["id"]), response["login"], response.get("name") or "")
    # social-auth has checked that this leads to our own site.
    onward = request.session.pop("next", "") or "/"
    if request.user.is_authenticated:
        people.link_own(request.caller, user)
        messages.success(request, f"Your account is linked to {user.login} on GitHub.")
    elif account := people.sign_in(user):
        begin_session(request, account)
    else:
        return redirect("github-waiting")
    return redirect(onward)
