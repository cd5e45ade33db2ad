"""Django's settings, from `config.yaml` and the environment."""

import os
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from crystalline_web import assets, config, keys, limits

_config = config.load()
_public = urlsplit(_config.get("service.public_url") or "")

DEBUG = False
SECRET_KEY = keys.secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_config.get("service.allowed_hosts")]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _public.netloc
    # Probes and runners on this machine come past the proxy.
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^api/"]
# HSTS for subdomains and for browsers' preload lists binds other sites, so it is the proxy's to send.
# Sign-in presents a lock-out itself, with no middleware.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "axes.W002"]

INSTALLED_APPS = [
    "crystalline_web.access.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "crystalline_web.fluid",
    "crystalline_web.jobs",
    "crystalline_web.serve",
    "crystalline_web.accounts",
    "crystalline_web.domains",
    "crystalline_web.access",
    "crystalline_web.engrams",
    "crystalline_web.github",
    "reflection",
    "reflection.audience",
    "reflection.inbox",
    "reflection.suggestions",
    "reflection.backup",
    "reflection.queue",
    "reflection.runs",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "crystalline_web.fluid.middleware.Guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "crystalline_web.access.middleware.attach_caller",
]

ROOT_URLCONF = "crystalline_web.urls"
APPEND_SLASH = True
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * limits.ATTACHMENT_BYTES

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets.folder("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["crystalline_web.fluid.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

# Static files are served from the packages that hold them, with no collection step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
CSRF_FAILURE_VIEW = "crystalline_web.fluid.errors.stale_form"

_database: dict[str, Any] = dict(
    dj_database_url.parse(
        os.environ.get("DATABASE_URL")
        or _config.get("database.url")
        or f"sqlite:///{config.state_dir() / 'crystalline.db'}",
        conn_max_age=None,
    )
)
if _database["ENGINE"].endswith("sqlite3"):
    # A writer takes the lock before it reads, so two writers never deadlock on an upgrade.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA mmap_size=268435456",
    }
else:
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MAILERS = {"default": {"BACKEND": "crystalline_web.mail.Mailer"}}

REDIS_URL = os.environ.get("REDIS_URL", "")

AUTH_USER_MODEL = "accounts.Account"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_HANDLER = "crystalline_web.accounts.sign_in.Throttle"
AXES_CLIENT_IP_CALLABLE = "crystalline_web.accounts.sign_in.address"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
# A failed try is stored with its form's fields, but for these.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "current", "again", "csrfmiddlewaretoken"]
SOCIAL_AUTH_AUTHENTICATION_BACKENDS = ["crystalline_web.github.sign_in.GitHub"]
SOCIAL_AUTH_STRATEGY = "crystalline_web.github.sign_in.Strategy"
SOCIAL_AUTH_STORAGE = "crystalline_web.github.sign_in.Storage"
SOCIAL_AUTH_PIPELINE = ["crystalline_web.github.sign_in.finish"]
LOGIN_URL = "/login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_NAME = "fluid_session"

TIME_ZONE = "UTC"
USE_I18N = False
