"""Which files a model is loaded from, and what loading it leaves behind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from redisnav import Settings
from redisnav.errors import ModelUnavailable
from redisnav.models.hub import download, split_revision
from redisnav.models.minilm import MiniLm

EMBED = """
import os, sys

def on_event(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(on_event)
from redisnav.models.minilm import MiniLm
print(MiniLm().embed(["A text."]).shape)
"""


def test_onnx_runtime_loads_with_its_telemetry_off_and_leaves_no_device_id(tmp_path):
    MiniLm()  # so that its files are in the cache
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    env |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    assert subprocess.check_output([sys.executable, "-c", EMBED], env=env, text=True) == "1\n(1, 384)\n"
    assert list(tmp_path.rglob("Microsoft")) == []


@pytest.mark.parametrize("repository", ["Xenova/all-MiniLM-L6-v2", "openai-community/gpt2", Settings().reranker])
def test_a_default_model_comes_from_its_pinned_commit(repository):
    _, commit = split_revision(repository)
    assert len(commit) == 40 and Path(download(repository, "tokenizer.json")).parent.name == commit


def test_a_name_may_give_a_revision_and_a_folder_never_does(tmp_path):
    (folder := tmp_path / "model@2").mkdir()
    assert split_revision("intfloat/e5-small-v2@v1") == ("intfloat/e5-small-v2", "v1")
    assert split_revision("intfloat/e5-small-v2") == ("intfloat/e5-small-v2", None)
    assert split_revision(str(folder)) == (str(folder), None)


def test_the_revision_that_is_named_is_the_one_loaded(monkeypatch):
    pytest.importorskip("sentence_transformers")
    from redisnav.models.transformer import load_model

    repository, commit = split_revision(Settings().reranker)
    assert load_model("CrossEncoder", f"{repository}@{commit}").predict([("a", "b")]).shape == (1,)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailable, match="cannot be loaded"):
        load_model("CrossEncoder", f"{repository}@{'0' * 40}")
