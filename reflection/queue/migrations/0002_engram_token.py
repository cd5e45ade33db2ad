from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reflect_queue", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="engrams",
            field=models.CharField(db_default="", max_length=16),
        ),
    ]
