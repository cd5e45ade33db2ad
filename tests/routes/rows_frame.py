from tests.routes.matrix import EVERYONE, Row

ROWS = [
    Row("GET", "/bundles/any/fluid.css", EVERYONE),
    Row("GET", "/diagram-frame", EVERYONE),
]
