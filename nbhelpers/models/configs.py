"""Our sizes in the words of any transformers config, and back."""

from typing import Any

from nbhelpers.errors import NbhelpersError

# Each family has its own names for the same thing.
SIZE_NAMES = {
    "vocab_size": ("vocab_size",),
    "layers": ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "decoder_layers"),
    "width": ("hidden_size", "n_embd", "d_model", "dim", "emb_dim"),
    "heads": ("num_attention_heads", "n_head", "n_heads", "num_heads", "attention_heads"),
    "feed_forward": (
        *("intermediate_size", "n_inner", "d_inner", "hidden_dim"),
        *("ffn_dim", "ffn_hidden_size", "dff", "d_ff"),
    ),
}
KINDS = {"mlm": "masked", "clm": "causal", "plm": "permutation"}


def sizes_of(name: str, config: dict[str, Any]) -> dict[str, Any]:
    sizes = {
        size: next((config[key] for key in keys if isinstance(config.get(key), int)), None)
        for size, keys in SIZE_NAMES.items()
    }
    if sizes["width"] is None or sizes["layers"] is None or sizes["vocab_size"] is None:
        raise NbhelpersError(f"The config.json of {name} does not give the model's sizes.")
    usual = {"feed_forward": 4 * sizes["width"], "heads": 1}
    return {size: value or usual[size] for size, value in sizes.items()}


def dropout_options(config: dict[str, Any], rate: float) -> dict[str, Any]:
    """Not those of task heads, nor of whole layers."""
    names = (name for name in config if "dropout" in name or name.endswith("pdrop"))
    rates = (name for name in names if type(config[name]) in (int, float))
    return {name: rate for name in rates if not name.startswith(("summary", "qa_", "seq_class"))}


def model_classes(objective: str) -> dict[str, str]:
    """The model types that transformers can train in this way, each with its class's name."""
    from transformers.models.auto import modeling_auto as auto

    if objective == "plm":
        return {"xlnet": "XLNetLMHeadModel"}
    if objective == "mlm":
        return dict(auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES)
    return {k: v for k, v in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.items() if k != "xlnet"}


def objective_of(config: dict[str, Any]) -> str | None:
    """BERT and its kin can be either masked or causal, and their config says which."""
    model_type = config.get("model_type")
    if model_type in ("gpt2", "xlnet"):  # known without PyTorch
        return "clm" if model_type == "gpt2" else "plm"
    if config.get("is_encoder_decoder"):
        return None
    if model_type in model_classes("mlm") and not config.get("is_decoder"):
        return "mlm"
    return "clm" if model_type in model_classes("clm") else None


def check_language_model(name: str, config: dict[str, Any], objective: str) -> None:
    model_type, found = config.get("model_type"), objective_of(config)
    if found != objective:
        kind = f"a {KINDS[found]} one: use {found}" if found else "no language model of that kind"
        raise NbhelpersError(
            f"{objective} needs a {KINDS[objective]} model, and {name} ({model_type}) is {kind}."
        )
    if config.get("quantization_config"):
        raise NbhelpersError(f"{name} is quantized, and such weights cannot be trained.")
    saved = config.get("architectures") or []
    with_head = ("ForMaskedLM", "ForCausalLM", "LMHeadModel", "ForPreTraining")
    head_is_tied = objective == "clm" and config.get("tie_word_embeddings", True)
    if saved and not head_is_tied and not any(each.endswith(with_head) for each in saved):
        raise NbhelpersError(f"{name} was saved as {saved[0]}, with no head that predicts tokens.")
