"""Files from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import constants
from tokenizers import Tokenizer

from redisnav.errors import ModelUnavailable

INSTALL_MODELS = "it needs the models extra: run `pip install '.[models]'` in redisnav's folder"

# Without a commit the hub serves the head of `main`, so two machines could get different weights.
_PINNED = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def split_revision(name: str) -> tuple[str, str | None]:
    """The repository and revision of `NAME@REVISION`. A default model has its pinned one, and a folder has none."""
    if Path(name).is_dir():
        if name in _PINNED:  # the loader would take a clone's folder, and its code, for the default model
            raise ModelUnavailable(f"The folder {Path(name).resolve()} has the name of the model {name}. Rename it.")
        return name, None
    repository, _, revision = name.partition("@")
    return repository, revision or _PINNED.get(repository)


def download(repository: str, file: str) -> str:
    """The local path of a file, at the pinned revision. Once it is cached, the hub is not asked again."""
    revision = _PINNED.get(repository)
    # The cache's documented layout. The hub's own look-up would import its HTTP client.
    cached = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}/snapshots/{revision}", file)
    if cached.is_file():
        return str(cached)
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub client raises its transport's errors as well as its own
        raise ModelUnavailable(
            f"{file} of {repository} cannot be downloaded from huggingface.co ({type(error).__name__}). "
            "Check the network, or copy the Hugging Face cache (HF_HOME) from a machine that has it."
        ) from error


def load_tokenizer(repository: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(download(repository, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
