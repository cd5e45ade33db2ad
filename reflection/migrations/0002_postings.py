from django.db import migrations

from crystalline_web.engrams.fulltext import Table


class Migration(migrations.Migration):
    dependencies = [("reflection", "0001_initial")]

    operations = [migrations.RunPython(Table("reflection_search").convert)]
