from tests.reflection.conftest import dune  # noqa: F401
from tests.reflection.test_withholding import late  # noqa: F401
