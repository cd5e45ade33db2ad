from functools import partial

from django.db import migrations

from crystalline_web.engrams.fulltext import scopes


class Migration(migrations.Migration):
    dependencies = [("engrams", "0003_postings_and_titles")]

    operations = [
        migrations.RunPython(partial(scopes.create, table), migrations.RunPython.noop)
        for table in ("engrams_search", "engrams_titles")
    ]
