from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class Role(models.TextChoices):
    NONE = "none"
    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"


class ReflectionLevel(models.TextChoices):
    READER = "reader"
    CONTRIBUTOR = "contributor"


class AccountManager(BaseUserManager["Account"]):
    def get_by_natural_key(self, username: str | None) -> Account:
        return self.get(username=Account.normalize_username(username or "").strip().lower())


class Account(AbstractBaseUser):
    """A person or an agent. Ids are never reused: yeses and clearances record them."""

    username = models.CharField(max_length=64, unique=True)
    display = models.CharField("display name", max_length=120, blank=True)
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=8, choices=Role, default=Role.VIEWER)
    reflection = models.CharField("Reflection level", max_length=12, choices=ReflectionLevel, blank=True)
    is_active = models.BooleanField("enabled", default=True)
    github_id = models.BigIntegerField("GitHub id", null=True, blank=True, unique=True)
    github_login = models.CharField("GitHub login", max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    USERNAME_FIELD = "username"
    objects = AccountManager()

    def __str__(self) -> str:
        return self.username

    @property
    def is_staff(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    def has_perm(self, _permission: str, _target: object = None) -> bool:
        return self.is_staff

    def has_module_perms(self, _app: str) -> bool:
        return self.is_staff


class Token(models.Model):
    """A bearer token for MCP and the API. Only its hash is kept."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=120, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.account}: {self.label or self.pk}"


class PasswordLink(models.Model):
    """An invitation or a reset. A new one replaces the last that went the same way."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="links")
    mailed = models.BooleanField()
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "mailed"], name="one_link_each_way")]

    def __str__(self) -> str:
        return f"link for {self.account}"
