import re

from tests.support import ROOT


def test_the_examples_of_the_library_page_run(monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert examples
    monkeypatch.chdir(ROOT / "examples")
    exec("\n".join(examples), {})
