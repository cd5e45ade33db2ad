"""django-wiki with one page, for `benchmarks.pages`. It runs in the peer's own environment.

python wiki_site.py PAGE.md    makes the database in the working folder, and prints a session cookie
gunicorn wiki_site             serves it
"""

import sys
from pathlib import Path

from django.conf import settings
from django.core.wsgi import get_wsgi_application

OWN = ["auth", "contenttypes", "sessions", "messages", "staticfiles", "admin", "sites", "humanize"]
PROCESSORS = [
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "django.template.context_processors.request",
    "sekizai.context_processors.sekizai",
]
settings.configure(
    SECRET_KEY="only for this benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF="wiki_site",
    INSTALLED_APPS=[
        *(f"django.contrib.{name}" for name in OWN),
        *("django_nyt", "mptt", "sekizai", "sorl.thumbnail", "wiki"),
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "wiki.db", "CONN_MAX_AGE": None}},
    STATIC_URL="/static/",
    SITE_ID=1,
    WIKI_ANONYMOUS=False,
)
application = get_wsgi_application()

from django.urls import include, path  # noqa: E402

urlpatterns = [path("notifications/", include("django_nyt.urls")), path("", include("wiki.urls"))]


def make(markdown: str) -> str:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client
    from wiki.models import URLPath

    call_command("migrate", verbosity=0, skip_checks=True)
    URLPath.create_urlpath(URLPath.create_root(), "page", title="Page", content=markdown)
    client = Client()
    client.force_login(User.objects.create_user("member"))
    return f"sessionid={client.cookies['sessionid'].value}"


if __name__ == "__main__":
    print(make(Path(sys.argv[1]).read_text(encoding="utf-8")))
