"""Whatever a stranger's code holds, reading it gives pages."""

import random
import re

import pytest
from package_kit import pages_of
from test_python_api import TIDE as PYTHON
from test_python_api import api_of
from test_typescript_api import TIDE as TYPESCRIPT
from test_typescript_api import read


def damaged(files, chance):
    """With a few words dropped or swapped for others of the same file."""
    result = {}
    for name, text in files.items():
        words = re.findall(r"\w+|\W", text)
        for _ in range(chance.randrange(3) * (name != "package.json")):
            words[chance.randrange(len(words))] = chance.choice(["", chance.choice(words)])
        result[name] = "".join(words)
    return result


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_damaged_code_is_read_as_far_as_it_goes(tmp_path, language):
    chance = random.Random(1)
    for _ in range(20):
        if language == "python":
            assert "tide" in pages_of(api_of(tmp_path, damaged(PYTHON, chance))).names
        else:
            assert "tide" in read(tmp_path, damaged(TYPESCRIPT, chance)).names


def test_a_docstring_that_is_not_valid_unicode(tmp_path):
    tide = pages_of(api_of(tmp_path, {"tide.py": "def odd():\n    'Takes \\ud800.'"}))
    assert tide.command("odd").summary == "Takes ?."
