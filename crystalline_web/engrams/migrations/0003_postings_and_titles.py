from itertools import batched

from django.db import migrations, models

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import Table, fragments
from crystalline_web.engrams.naming import Rank

TITLES = Table("engrams_titles")


def add_titles(*_: object) -> None:
    TITLES.create()
    statement = "SELECT engram_id, domain_id, key FROM engrams_name WHERE rank = %s ORDER BY 1"
    for names in batched(sql.rows(statement, Rank.TITLE.value), 2000, strict=False):
        fragments.put(TITLES, names)


class Migration(migrations.Migration):
    dependencies = [("engrams", "0002_more_indexes")]

    operations = [
        migrations.RunPython(Table("engrams_search").convert),
        migrations.RunPython(add_titles, TITLES.drop),
        migrations.AddIndex(
            model_name="engram",
            index=models.Index(fields=["changed_at", "id", "domain"], name="engram_by_recency_anywhere"),
        ),
    ]
