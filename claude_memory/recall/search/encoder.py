"""A sentence-embedding model, run by onnxruntime. It needs the `semantic` extra."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from claude_memory.errors import UserError
from claude_memory.files.extras import install_command, missing_libraries
from claude_memory.store.vectors import Packed

MAX_TOKENS = 128
TOKENIZER_FILES = ("tokenizer.json",)
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class EncoderError(UserError):
    """The embedding model cannot be loaded or run. Search continues by keywords alone."""


class Encoder:
    """Embeds text as a quantized vector, with an ONNX model on one CPU thread."""

    def __init__(self, name: str, *, download: bool) -> None:
        """`name` is a folder, or a repository on the Hugging Face Hub."""
        if missing := missing_libraries("semantic"):
            raise EncoderError(f"{missing[0]} is missing: run `{install_command('semantic')}`")
        self.name = name
        tokenizer, model = (
            _find(name, files, download) for files in (TOKENIZER_FILES, MODEL_FILES)
        )
        try:
            self._tokenizer, self._session = _load_tokenizer(tokenizer), _load_session(model)
            self._embed("A first sentence shows that the model runs.")
        except Exception as error:  # Neither library has an exception type of its own to catch.
            raise EncoderError(f"{name} cannot be loaded: {str(error)[:200]}") from error

    def encode(self, text: str) -> Packed:
        """Embed one text. There is no batching: a quantized model's output depends on its batch."""
        try:
            vector = self._embed(text)
        except Exception as error:  # Its message could quote the text.
            raise EncoderError(f"{self.name} failed with {type(error).__name__}") from error
        whole = np.round(vector * 127 / (np.abs(vector).max() or 1)).astype(np.int8)
        return Packed(np.packbits(vector > 0).tobytes(), whole.tobytes())

    def _embed(self, text: str) -> Any:
        tokens = list(self._tokenizer.encode(text).ids)
        ids = np.array([tokens[:-1][: MAX_TOKENS - 1] + tokens[-1:]], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output


def _find(name: str, files: tuple[str, ...], download: bool) -> Path:
    folder = Path(os.path.expanduser(name))
    if folder.is_absolute():
        if found := next((folder / f for f in files if os.path.isfile(folder / f)), None):
            return found
        raise EncoderError(f"{folder} holds no {files[-1]}")
    if found := _from_hub(name, files, local=True):
        return found
    if not download:
        raise EncoderError(f"{name} is not downloaded yet: the service does that")
    if found := _from_hub(name, files, local=False):
        return found
    raise EncoderError(
        f"cannot download {files[-1]} of {name}: check the network, or set search.model to "
        "a repository or an absolute folder that holds an ONNX model"
    )


def _from_hub(name: str, files: tuple[str, ...], *, local: bool) -> Path | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    for file in files:
        try:
            return Path(hf_hub_download(name, file, token=False, local_files_only=local))
        except Exception:  # A missing file, a wrong name or no network: the caller says so.
            continue
    return None


def _load_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    # The calls that switch these off differ between versions of the library. Its file does not.
    described = orjson.loads(path.read_bytes()) | {"padding": None, "truncation": None}
    tokenizer = Tokenizer.from_str(orjson.dumps(described).decode())
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _load_session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The other cores are the user's.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
