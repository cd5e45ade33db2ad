import django.db.models.deletion
from django.db import migrations, models

from crystalline_web.engrams import fingerprints
from crystalline_web.engrams.models import SEARCH


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("domains", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "domain",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="folder",
                        serialize=False,
                        to="domains.domain",
                    ),
                ),
                ("holds_pages", models.BooleanField(default=False)),
                ("unavailable", models.TextField(blank=True)),
                ("rules", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Engram",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("permalink", models.TextField()),
                ("title", models.TextField()),
                ("type", models.TextField()),
                ("status", models.TextField()),
                ("retired", models.BooleanField()),
                ("checksum", models.CharField(max_length=64)),
                ("stamp", models.CharField(blank=True, max_length=80)),
                ("changed_at", models.FloatField()),
                ("recorded_on", models.CharField(max_length=10)),
                ("details", models.TextField()),
                ("body_start", models.IntegerField()),
                ("text", models.TextField()),
                (
                    "domain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="engrams",
                        to="domains.domain",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target_domain", models.TextField(blank=True)),
                ("key", models.TextField()),
                ("text", models.TextField()),
                ("relation", models.TextField(blank=True)),
                (
                    "domain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="domains.domain",
                    ),
                ),
                (
                    "engram",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="links",
                        to="engrams.engram",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Name",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("rank", models.SmallIntegerField()),
                (
                    "domain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="domains.domain",
                    ),
                ),
                (
                    "engram",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="names",
                        to="engrams.engram",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Problem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("broken", "Broken"),
                            ("contested", "Contested"),
                            ("page", "Page"),
                            ("unseen", "Unseen"),
                        ],
                        max_length=9,
                    ),
                ),
                ("line", models.IntegerField(default=1)),
                ("cause", models.TextField()),
                ("stamp", models.CharField(blank=True, max_length=80)),
                (
                    "domain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="problems",
                        to="domains.domain",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=14)),
                ("name", models.TextField()),
                ("uses", models.IntegerField()),
                (
                    "domain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="domains.domain",
                    ),
                ),
                (
                    "engram",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="terms",
                        to="engrams.engram",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="engram",
            index=models.Index(fields=["domain", "permalink"], name="engram_by_permalink"),
        ),
        migrations.AddIndex(
            model_name="engram",
            index=models.Index(fields=["domain", "changed_at"], name="engram_by_change"),
        ),
        migrations.AddConstraint(
            model_name="engram",
            constraint=models.UniqueConstraint(fields=("domain", "path"), name="one_engram_per_file"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["key", "target_domain", "domain"], name="link_by_key"),
        ),
        migrations.AddIndex(
            model_name="name",
            index=models.Index(fields=["key", "domain", "rank", "engram"], name="name_by_key"),
        ),
        migrations.AddConstraint(
            model_name="problem",
            constraint=models.UniqueConstraint(fields=("domain", "path"), name="one_problem_per_file"),
        ),
        migrations.AddIndex(
            model_name="term",
            index=models.Index(fields=["domain", "kind", "name", "uses"], name="term_by_name"),
        ),
        migrations.RunPython(SEARCH.create, SEARCH.drop),
        migrations.RunPython(fingerprints.create_table, fingerprints.drop_table),
    ]
