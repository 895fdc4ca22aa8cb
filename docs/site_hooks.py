"""MkDocs hooks, by which pages that are written for the repository also make a site.

The README and CONTRIBUTING.md become pages. So does each source file or folder that a page links.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
FROM_THE_ROOT = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md"}
LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#]+")
LANGUAGES = {".py": "python", ".yaml": "yaml", ".yml": "yaml"}


def on_files(files, config):
    texts = {file.src_uri: file.content_string for file in files.documentation_pages()}
    pages = {uri: (ROOT / "docs", text) for uri, text in texts.items()}
    pages |= {uri: (ROOT, (ROOT / name).read_text("utf-8")) for name, uri in FROM_THE_ROOT.items()}
    sources = {}
    for uri, (folder, text) in pages.items():
        file = files.get_file_from_path(uri) or File.generated(config, uri, content=text)
        file.content_string = LINK.sub(lambda m, at=folder: _in_site(at / m[0], sources), text)
        if uri not in files.src_uris:
            files.append(file)
    for uri, path in sources.items():
        files.append(File.generated(config, uri, content=_source_page(path)))
    return files


def _in_site(target, sources):
    """Return where a link's target lies in the site. One that is missing is left to warn."""
    path = target.resolve().relative_to(ROOT)
    if path.parts[0] == "docs":
        return path.relative_to("docs").as_posix()
    if str(path) in FROM_THE_ROOT or not target.exists():
        return FROM_THE_ROOT.get(str(path), str(path))
    uri = f"source/{path.as_posix().replace('/.', '/').lstrip('.')}.md"
    sources[uri] = path
    return uri


def _source_page(path):
    whole = ROOT / path
    shown = [p for p in sorted(whole.iterdir()) if p.suffix in LANGUAGES] if whole.is_dir() else []
    parts = [f"## `{file.name}`\n\n{_fenced(file)}" for file in shown] or [_fenced(whole)]
    return "\n\n".join(["---\nsearch: {exclude: true}\n---", f"# {path.as_posix()}", *parts])


def _fenced(file):
    return f"````{LANGUAGES.get(file.suffix, 'text')}\n{file.read_text('utf-8')}````"
