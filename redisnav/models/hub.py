"""Files from the Hugging Face hub."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from redisnav.errors import ModelUnavailable

INSTALL_MODELS = "it needs the models extra: run `pip install '.[models]'` in redisnav's folder"


def download(repository: str, file: str) -> str:
    """The local path of a file. Once it is cached, the hub is not asked again."""
    cached = try_to_load_from_cache(repository, file)
    try:
        return cached if isinstance(cached, str) else str(hf_hub_download(repository, file))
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
