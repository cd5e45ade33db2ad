from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.engrams.views.reading import asides
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from reflection.views import (
    changes,
    decisions,
    domain_map,
    editor,
    home,
    picker,
    reading,
    review,
    threads,
    tree,
)

urlpatterns = [
    path("d/<domain>/reflection/review", review.queue),
    path("d/<domain>/reflection/<path:page>", reading.reader),
    path("d/<domain>/reflection", reading.overview),
    path("d/<domain>", reading.domain_home),
    path("d/<domain>/go", reading.follow),
    path("d/<domain>/reflection-links/<path:page>", reading.backlinks),
    path("d/<domain>/reflection-comment/<path:page>", threads.start),
    path("d/<domain>/thread/<thread_id>", threads.thread),
    path("d/<domain>/reflection-new", editor.new),
    path("d/<domain>/reflection-edit/<path:page>", editor.edit),
    path("d/<domain>/reflection-preview", editor.preview),
    path("d/<domain>/reflection-upload", editor.upload),
    path("d/<domain>/reflection-sources", picker.search),
    path("d/<domain>/reflection-tick/<path:page>", changes.tick),
    path("d/<domain>/reflection-move/<path:page>", changes.move),
    path("d/<domain>/reflection-delete/<path:page>", changes.delete),
    path("d/<domain>/reflection-history/<path:page>", changes.versions),
    path("d/<domain>/reflection-restore/<path:page>", changes.restore),
    path("d/<domain>/reflection-share/<path:page>", decisions.share),
    path("d/<domain>/reflection-remove-source/<path:page>", decisions.remove_source),
    path("d/<domain>/reflection-mend/<path:page>", decisions.mend),
    path("d/<domain>/reflection-keep/<path:page>", decisions.keep),
    path("d/<domain>/reflection-confirm/<path:page>", decisions.confirm),
    path("d/<domain>/reflection-reply/<thread_id>", decisions.reply),
    path("d/<domain>/reflection-delete-file/<path:path>", decisions.delete_file),
    path("", home.home),
    path("search", home.search),
    path("review", review.queue),
    path("review/count", review.count),
    path("graph", domain_map.domain_map),
]

navigation.panel(order=10)(tree.sidebar_tree)
asides(order=10)(reading.citing_pages)


@navigation.main(order=10)
def _home(caller: Caller) -> Link:
    return Link("Home", "/", "home")


@navigation.main(order=30)
def _review(caller: Caller) -> Link | None:
    return (
        Link("Review", "/review", "clipboard-document-check", "/review/count") if caller.curates_any else None
    )


@navigation.main(order=40)
def _map(caller: Caller) -> Link | None:
    return Link("Domain map", "/graph", "share") if caller.curates_any else None
