from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reflect_queue", "0002_engram_token"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="cited",
            field=models.CharField(db_default="", max_length=16),
        ),
    ]
