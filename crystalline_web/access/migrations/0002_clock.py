from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="epoch",
            name="clock",
            field=models.CharField(blank=True, db_default="", max_length=32),
        ),
    ]
