"""The manual's links lead somewhere, and each guide's opening example runs as written."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import BIN, ROOT, environment

GUIDES = [ROOT / "docs/tutorial.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# The address in the examples. The test sends them to its own server instead.
ADDRESS = "http://127.0.0.1:8000"
# Fractions, hashes and pixel positions differ between processors, so only their presence counts.
MEASURED = re.compile(r"\b[0-9a-f]{12,}\b|-?\d+\.\d+(e-?\d+)?|(?<=[xyh]\":)\d+|(?<=height\":)\d+")


def comparable(text):
    return MEASURED.sub("#", re.sub(r"\s", "", text))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("guide", GUIDES, ids=lambda file: file.stem)
def test_a_guides_opening_example_prints_what_it_shows(guide, server, tmp_path):
    """A guide's example precedes its first section. The whole tutorial is one."""
    text = guide.read_text() if guide.stem == "tutorial" else guide.read_text().split("\n## ")[0]
    blocks = BLOCK.findall(text.replace(ADDRESS, server.url))
    assert {kind for kind, _ in blocks} & {"text", "json"}, "It shows no output."
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    variables = environment() | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    programs, printed = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}, ""
    for kind, content in blocks:
        if kind in programs:
            outcome = subprocess.run(
                [*programs[kind], content],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                cwd=tmp_path,
                env=variables,
                timeout=600,
            )
            assert outcome.returncode == 0, outcome.stdout
            printed = outcome.stdout
        elif kind in ("text", "json"):
            parts = (re.escape(comparable(each)) for each in content.split("..."))
            assert re.search(".*".join(parts), comparable(printed)), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda file: str(file.relative_to(ROOT)))
def test_every_link_within_the_project_leads_to_a_file_or_a_heading(page):
    for link in re.findall(r"(?:\]\(|src=\")(?!\w+:)([^)\"\s]+)", BLOCK.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
