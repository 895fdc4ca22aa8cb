"""The code and the commands in the manual's pages."""

import re
import shlex

from processes import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    """The text of each fenced block in this language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page, *programs):
    """The words of each line of code, fenced or indented, that runs one of these programs."""
    text = (ROOT / page).read_text().replace("\\\n", " ")
    lines = re.findall(rf"^ *((?:{'|'.join(programs)}) .*)", text, re.M)
    return [shlex.split(line, comments=True) for line in lines]
