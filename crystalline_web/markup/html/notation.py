"""Code, diagrams and math. Whatever cannot be set is shown as it was written."""

from functools import lru_cache
from html import escape

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
lazy from latex2mathml.converter import convert

from crystalline_web.markup.html import sanitize

# Lexers and the TeX parser are slow on long input.
_LONGEST_CODE = 20_000
_LONGEST_FORMULA = 4_000
_FORMATTER: HtmlFormatter[str] = HtmlFormatter(nowrap=True)


def code(language: str, text: str) -> str:
    language = language.lower()
    if language == "mermaid":
        return f'<figure class="diagram"><pre><code>{escape(text)}</code></pre></figure>'
    if language == "math":
        return f"<p>{math(text, display=True)}</p>"
    lexer = _lexer(language) if len(text) <= _LONGEST_CODE else None
    body = highlight(text, lexer, _FORMATTER) if lexer else escape(text)
    return f'<pre><code class="highlighted">{body}</code></pre>'


@lru_cache(maxsize=256)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def math(tex: str, display: bool) -> str:
    written = f"<code>{escape(tex)}</code>"
    # A macro can expand without end.
    if len(tex) > _LONGEST_FORMULA or any(word in tex for word in ("\\def", "newcommand", "newenvironment")):
        return written
    try:
        mathml = sanitize.clean_math(convert(tex, display="block" if display else "inline"))
    except Exception:  # The converter's errors share no base class.
        return written
    return f'<span class="formula" tabindex="0">{mathml}</span>' if display else mathml
