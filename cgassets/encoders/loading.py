"""Read an encoder's configuration and tokenizer with transformers' own classes alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, TokenizersBackend, logging
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from cgassets.core.errors import InputError

T5_TYPES = ("t5", "mt5", "umt5")


def read_config(folder: Path) -> Any:
    """Return the encoder's configuration.

    An old one, such as ProtBert's, names its class but not its `model_type`.
    """
    with _refusing_unknown(folder):
        stored, _ = PreTrainedConfig.get_config_dict(folder)
        _refuse_lookalikes(folder, stored)
        if "model_type" not in stored:
            for model_type, name in MODEL_FOR_MASKED_LM_MAPPING_NAMES.items():
                if stored.get("architectures") == [name]:
                    return AutoConfig.for_model(model_type, **stored)
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def encoder_class(config: Any) -> Any:
    """Return the class of transformers that builds the bare encoder."""
    from transformers import AutoModel, AutoModelForTextEncoding  # slow, and tokens need neither

    # AutoModel would load T5's decoder too.
    return AutoModelForTextEncoding if config.model_type in T5_TYPES else AutoModel


def read_tokenizer(folder: Path) -> Any:
    """Return the encoder's tokenizer."""
    config = read_config(folder)
    with _refusing_unknown(folder):
        if config.model_type in T5_TYPES and (folder / "tokenizer.json").is_file():
            # T5's class overrules the file and marks each word, with a mark that Ankh lacks.
            return TokenizersBackend.from_pretrained(folder)
        return AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=False)


def _refuse_lookalikes(folder: Path, stored: dict[str, Any]) -> None:
    """Raise an InputError for a configuration that transformers would take for another model."""
    # transformers ignores these keys, and would build its default: ESM-C 6B.
    if stored.get("model_type") == "esmc" and "d_model" in stored and "hidden_size" not in stored:
        raise InputError(
            f"{folder / 'config.json'}: this ESM-C is in an earlier format, with d_model in place "
            "of hidden_size. Use a checkpoint in transformers' own format."
        )
    if stored.get("add_bias_fnn") is False:
        raise InputError(
            f"{folder / 'config.json'}: add_bias_fnn marks Nucleotide Transformer v2, whose gated "
            "layers need remote code, which is never run. Use version 1, or compute its vectors "
            'elsewhere and give them to a model of kind = "features".'
        )


@contextmanager
def _refusing_unknown(folder: Path) -> Iterator[None]:
    """Turn transformers' failure to read the folder into an InputError."""
    logging.set_verbosity_error()
    try:
        yield
    except StrictDataclassError as error:  # its first line names the key, and the rest the fault
        raise InputError(f"{folder / 'config.json'}: {' '.join(str(error).split())}") from error
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{folder}: no standard tokenizer and configuration. {cause}") from error
