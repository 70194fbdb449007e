"""Finding the embedded model's weights, and fetching them the first time."""

import logging
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants, hf_hub_download, snapshot_download, try_to_load_from_cache

from recado.errors import ConfigError

log = logging.getLogger("recado")
READY_MADE = ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf")
PUBLISHER = "HuggingFaceTB/SmolLM3-3B"


def locate(source: str | None) -> Path:
    """`source` is a GGUF file, ORG/REPO/FILE.gguf, or None for SmolLM3-3B."""
    try:
        return _default() if source is None else _named(source)
    except ConfigError:
        raise
    except Exception as error:
        raise ConfigError(
            f"The model {source or PUBLISHER} could not be fetched ({type(error).__name__}: "
            f"{str(error).strip()[:200]}). Check the connection and the disk, or name a file "
            "with 'local:PATH.gguf'."
        ) from error


def _named(source: str) -> Path:
    if (path := Path(source).expanduser()).is_file():
        return path
    owner, _, rest = source.partition("/")
    repository, _, file = rest.partition("/")
    if not file.endswith(".gguf") or not owner[:1].isalnum():
        raise ConfigError(
            f"There is no file {source!r}. Use local:PATH.gguf or local:ORG/REPO/FILE.gguf."
        )
    return _download(f"{owner}/{repository}", file)


def _download(repository: str, file: str) -> Path:
    cached = try_to_load_from_cache(repository, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))


def _default() -> Path:
    converted = Path(constants.HF_ASSETS_CACHE) / "recado" / "SmolLM3-3B-Q4_0.gguf"
    converted.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(converted.with_suffix(".lock")):
        if converted.exists():
            return converted
        try:
            return _download(*READY_MADE)
        except Exception as error:  # Some mirrors carry only the publisher's repository.
            log.info("No ready-made file (%s); converting %s.", type(error).__name__, PUBLISHER)
        from recado.models.local.convert import convert

        folder = snapshot_download(
            PUBLISHER, allow_patterns=["*.safetensors", "*.json"], ignore_patterns=["*/*"]
        )
        partial = converted.with_suffix(".partial")
        convert(Path(folder), partial)
        return partial.replace(converted)
