import inspect
import re

import pytest

import signsight
from tests.support import ROOT


def test_the_examples_of_the_library_page_run(monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/library.md").read_text(), re.S
    )
    assert examples
    monkeypatch.chdir(ROOT / "examples")
    exec("\n".join(examples), {})


@pytest.mark.parametrize(
    "function",
    [
        signsight.load,
        signsight.survey,
        signsight.Result.to_dict,
        signsight.Model.predict,
        signsight.Model.predict_many,
        signsight.Model.detect,
        signsight.Model.explain,
        signsight.Model.classes_in,
        signsight.Model.class_picture,
    ],
    ids=lambda function: function.__name__,
)
def test_a_documented_function_describes_each_argument_and_its_result(function):
    text = inspect.getdoc(function)
    names = [name for name in inspect.signature(function).parameters if name != "self"]
    assert [name for name in names if not re.search(rf"^ +\**{name}:", text, re.M)] == []
    assert "Returns:" in text
