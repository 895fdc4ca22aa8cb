"""What the HTML reports share. Each is one file, in which users' text stays text."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
  body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
         max-width: 72rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  h1 { font-size: 1.5rem; line-height: 1.25 }
  h3 { font-size: 1rem; margin: 1rem 0 0 }
  ul { padding-left: 1.2rem }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100% }
  th, td { padding: .25rem .6rem .25rem 0; border-bottom: 1px solid #ddd; text-align: left;
           vertical-align: top; white-space: pre-line }
  th:first-child, td:first-child { min-width: 6.5rem }
  .grid { display: grid; gap: 1rem 2rem; align-items: start;
          grid-template-columns: repeat(auto-fill, minmax(min(100%, var(--cell, 24rem)), 1fr)) }
  img, video { width: 100%; display: block }
"""


def page(title: str, body: Iterable[str], style: str = "", script: str = "") -> str:
    """Return a whole page. `body` is HTML, and no script but `script` may run in it."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
    policy += f"; script-src 'sha256-{digest}'" if script else ""
    return "\n".join(
        (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            f"<style>{_STYLE}{style}</style>",
            f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>",
            *body,
            f"<script>{script}</script>" if script else "",
            "</html>\n",
        )
    )


def table(rows: Sequence[Sequence[str]], kind: str) -> str:
    """Return a table of the CSS class `kind`. The first row is its heading."""
    cells = [each("th", rows[0]), *(each("td", row) for row in rows[1:])]
    return f'<table class="{kind}">' + "\n".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def each(tag: str, texts: Iterable[str]) -> str:
    """Return one element for each text."""
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def data_url(media_type: str, data: bytes) -> str:
    """Return an address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
