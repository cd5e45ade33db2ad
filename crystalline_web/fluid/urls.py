from django.urls import path

from crystalline_web.fluid import bundles

urlpatterns = [
    path("bundles/<version>/<name>", bundles.serve, name="bundle"),
    path("diagram-frame", bundles.diagram_frame),
]
