"""The one gate for HTML that came from a user. Its output has `<` and `>` only around tags."""

import re

import nh3

_TAGS = """a abbr b blockquote br caption cite code dd del details dfn div dl dt em figcaption figure
    h1 h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p pre q rp rt ruby s samp small span strong
    sub summary sup table tbody td tfoot th thead tr u ul var wbr"""
_ATTRIBUTES = {
    "a": {"href", "title"},
    "abbr": {"title"},
    "code": {"class"},
    "details": {"open"},
    "div": {"class", "id"},
    "img": {"src", "alt", "title", "width", "height"},
    "input": {"type", "checked", "disabled"},
    "ol": {"start"},
    "span": {"class"},
    "sup": {"class"},
    "td": {"align", "colspan", "rowspan"},
    "th": {"align", "colspan", "rowspan"},
}
_PARSERS_CLASSES = re.compile(
    r"language-[\w+#.-]+|math math-(inline|display)|footnote-(reference|definition)"
)
# These are dropped around their content. Any other, as in `List<T>`, is more likely meant as text.
_WRAPPERS = "article aside big center col colgroup font footer header main nav picture section source tt"
_OTHER_TAG = re.compile(
    rf"<(?=/?[a-z])(?!/?({'|'.join((_TAGS + ' ' + _WRAPPERS).split())})[\s/>])", re.IGNORECASE
)
_ALIGNED = re.compile(r'<(t[hd]) style="text-align: (left|center|right)">')

_MATH_TAGS = """math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mroot mrow mspace msqrt
    mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATH_ATTRIBUTES = """accent columnalign display displaystyle fence form linethickness lspace mathvariant
    maxsize minsize movablelimits rspace scriptlevel separator stretchy width"""


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "class" and not _PARSERS_CLASSES.fullmatch(value):
        return None
    if name in ("href", "src"):
        return value.replace("<", "%3C").replace(">", "%3E")
    return value.replace("<", "‹").replace(">", "›")


_HTML = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes=_ATTRIBUTES | {"*": set()},
    attribute_filter=_attribute,
    url_schemes={"http", "https", "mailto", "tel", "crystalline"},
    link_rel=None,
    id_prefix="fn-",
)
_MATH = nh3.Cleaner(tags=set(_MATH_TAGS.split()), attributes={"*": set(_MATH_ATTRIBUTES.split())})


def clean(html: str) -> str:
    return _HTML.clean(_ALIGNED.sub(r'<\1 align="\2">', _OTHER_TAG.sub("&lt;", html)))


def clean_math(mathml: str) -> str:
    return _MATH.clean(mathml)
