"""The examples in the manual run. A page's blocks share a namespace and a folder, which starts empty."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:```python|(?P<shell><!-- test -->\s*```sh))\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_the_examples_run(page, command):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if not block["shell"]:
            # The padding makes a traceback name the page's own line.
            exec(compile("\n" * text.count("\n", 0, block.start("code")) + block["code"], page, "exec"), namespace)
            continue
        for line in block["code"].replace("\\\n", " ").splitlines():
            if line.startswith("arcwise "):
                done = command(*shlex.split(line, comments=True)[1:])
                assert done.status == 0, f"{line}\n{done.err}"


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []
