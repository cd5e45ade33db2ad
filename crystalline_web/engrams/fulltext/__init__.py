"""Full-text search over any kind of text, the same on SQLite and PostgreSQL.

Python makes the tokens and the scores, and the database only matches. A score rests on the hit's own text
and on counts within the searched scopes, so nothing else can change the hits or their order.
"""

from crystalline_web.engrams.fulltext.query import Query
from crystalline_web.engrams.fulltext.search import Found, search
from crystalline_web.engrams.fulltext.selection import Selection
from crystalline_web.engrams.fulltext.snippets import marked, snippet
from crystalline_web.engrams.fulltext.table import Table
from crystalline_web.engrams.fulltext.texts import Text

__all__ = ["Found", "Query", "Selection", "Table", "Text", "marked", "search", "snippet"]
