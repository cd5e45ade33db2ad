from tests.fake_github.fixtures import app, github, team  # noqa: F401
