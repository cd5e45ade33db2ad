#!/usr/bin/env python
"""Django's commands; `python manage.py crystalline …` is the `crystalline` command."""

import os
import sys

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crystalline_web.settings")
    if sys.argv[1:2] == ["crystalline"]:
        from crystalline_web.cli import main

        main(sys.argv[2:])
    from django.core.management import execute_from_command_line

    execute_from_command_line()
