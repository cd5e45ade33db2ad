"""`python -m tests.on_postgres [pytest's arguments]`: the suite again, on a PostgreSQL server of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import django


def main():
    environment = dict(os.environ)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.team.stack import PROGRAMS, Stack

    if not PROGRAMS["initdb"]:
        print("PostgreSQL is not installed, so the suite ran on SQLite alone.")
        return 1 if os.environ.get("CI") else 0
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.start_postgres()
        environment["TEST_DATABASE_URL"] = stack.shared["DATABASE_URL"]
        return subprocess.run([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
