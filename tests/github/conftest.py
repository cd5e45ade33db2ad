from tests.fake_github.fixtures import app, github  # noqa: F401
