from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("domains", "0001_initial"),
        ("engrams", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["domain"], name="link_by_domain"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["target_domain", "domain"], name="link_by_target"),
        ),
    ]
