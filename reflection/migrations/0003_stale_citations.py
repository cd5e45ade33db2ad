from functools import partial

from django.db import migrations, models

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import scopes
from reflection import citations


def flag(*_: object) -> None:
    citations.check("TRUE")
    # Or it takes half of them for stale, until enough rows have changed.
    if sql.is_postgres():
        sql.rows("ANALYZE reflection_citation")


class Migration(migrations.Migration):
    dependencies = [("reflection", "0002_postings_and_people"), ("engrams", "0004_scope_versions")]

    operations = [
        migrations.RunPython(partial(scopes.create, "reflection_search"), migrations.RunPython.noop),
        migrations.AddField(model_name="citation", name="stale", field=models.BooleanField(db_default=False)),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(fields=["domain"], condition=models.Q(stale=True), name="stale_citations"),
        ),
        migrations.RunPython(flag, migrations.RunPython.noop),
    ]
