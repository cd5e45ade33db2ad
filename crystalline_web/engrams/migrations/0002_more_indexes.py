from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("domains", "0001_initial"),
        ("engrams", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="engram",
            name="engram_by_permalink",
        ),
        migrations.RemoveIndex(
            model_name="engram",
            name="engram_by_change",
        ),
        migrations.AddIndex(
            model_name="engram",
            index=models.Index(fields=["domain", "permalink", "checksum", "retired"], name="engram_as_cited"),
        ),
        migrations.AddIndex(
            model_name="engram",
            index=models.Index(fields=["domain", "changed_at", "id"], name="engram_by_recency"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["domain"], name="link_by_domain"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["target_domain", "domain"], name="link_by_target"),
        ),
        migrations.AddIndex(
            model_name="name",
            index=models.Index(fields=["rank", "domain", "key", "engram"], name="name_by_rank"),
        ),
    ]
