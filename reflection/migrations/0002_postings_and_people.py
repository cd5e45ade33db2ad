import json
from typing import Any

from django.db import migrations, models

from crystalline_web.engrams.fulltext import Table
from reflection.format.content import Content


def add_people(apps: Any, _editor: object) -> None:
    rows = apps.get_model("reflection", "ThreadRow").objects
    pages = apps.get_model("reflection", "Page").objects.filter(pk__in=rows.values("page"))
    for page, content in pages.values_list("id", "content").iterator(100):
        for thread in Content.loads(content).threads:
            rows.filter(page=page, thread=thread.id).update(people=json.dumps(thread.people))


class Migration(migrations.Migration):
    dependencies = [("reflection", "0001_initial")]

    operations = [
        migrations.RunPython(Table("reflection_search").convert),
        migrations.AddField(model_name="threadrow", name="people", field=models.TextField(db_default="[]")),
        migrations.RunPython(add_people, migrations.RunPython.noop),
    ]
