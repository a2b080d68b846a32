"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These show fragments, which need files or names from outside the page.
FRAGMENTS = {"checkpoints", "exact", "features"}
WHOLE_PROGRAMS = [
    str(page.relative_to(ROOT))
    for page in PAGES
    if "```python" in page.read_text() and page.stem not in FRAGMENTS
]


@pytest.mark.parametrize("page", WHOLE_PROGRAMS)
def test_the_python_of_a_page_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-W", "error", "-c", "".join(blocks)], cwd=tmp_path, check=True)


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
