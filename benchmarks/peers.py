"""The stock alternatives, as a careful user would train them.

Each gets our size, tokenizer, packed blocks, schedule, native precision and allocator setting, with
its library's own model and collator, and AdamW or Muon. It is scored on our validation targets, in
rows of its own block length.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.clocks import countdown
from nbhelpers.batches import IGNORED, Batch, target_count
from nbhelpers.blocks import PackedCorpus
from nbhelpers.evaluation import mean_loss
from nbhelpers.models import architecture_of
from nbhelpers.objectives import masking, permutation
from nbhelpers.objectives.shifting import shift
from nbhelpers.settings import Settings
from nbhelpers.system.machine import keep_freed_memory

TARGET_RATE = 0.3  # ModernBERT's own
STARTING_SIZE = 0.05  # the usual 0.02 suits wider models


def rows_of(
    data: PackedCorpus, block: int, tokens_a_step: int, seed: int, extra: int = 0
) -> Callable[[int], np.ndarray]:
    blocks = replace(data.train, block_size=block)
    return lambda step: blocks.shuffled(step, tokens_a_step // block, seed, extra)


def stock_torch(name: str, tokenizer: Any, settings: Settings, rate: float) -> tuple[Any, Any]:
    """A transformers model, and a function from rows of ids to its inputs."""
    import torch
    import transformers as hf

    ids = {
        f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("bos", "eos", "pad")
    }
    if name == "gpt2":
        config = hf.GPT2Config(
            vocab_size=len(tokenizer),
            n_positions=settings.block_size,
            n_embd=settings.width,
            n_layer=settings.layers,
            n_head=settings.heads,
            n_inner=settings.feed_forward,
            activation_function="relu",  # as ours has, since it is the cheaper
            initializer_range=STARTING_SIZE,
            **dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), 0.0),
            **ids,
        )
        return hf.GPT2LMHeadModel(config), lambda rows: dict.fromkeys(
            ("input_ids", "labels"), torch.tensor(rows)
        )
    if name == "xlnet":
        model = hf.XLNetLMHeadModel(architecture_of(settings).config(tokenizer, settings))
        collator = hf.DataCollatorForPermutationLanguageModeling(tokenizer, plm_probability=rate)
    else:
        collator = hf.DataCollatorForLanguageModeling(tokenizer, mlm_probability=rate)
        if name == "roberta":
            model = hf.RobertaForMaskedLM(architecture_of(settings).config(tokenizer, settings))
        else:
            config = hf.ModernBertConfig(
                vocab_size=len(tokenizer),
                hidden_size=settings.width,
                num_hidden_layers=settings.layers,
                num_attention_heads=settings.heads,
                intermediate_size=settings.feed_forward * 2 // 3,  # gated: three matrices, not two
                cls_token_id=tokenizer.cls_token_id,
                sep_token_id=tokenizer.sep_token_id,
                sparse_prediction=True,
                initializer_range=STARTING_SIZE,
                **ids,
            )
            model = hf.ModernBertForMaskedLM(config)
    return model, lambda rows: collator(list(torch.tensor(rows)))


def fit_torch(
    model: Any,
    collate: Any,
    rows: Any,
    rates: Iterable[float],
    learning_rate: float,
    parts: int = 1,
    muon: bool = False,
    weight_decay: float = 0.1,
) -> int:
    """Return the number of steps, once the device has finished them."""
    import torch

    from nbhelpers.models.weights import weights_by_kind
    from nbhelpers.system import torch_hardware
    from nbhelpers.training.engines.muon import Muon

    keep_freed_memory()
    precision = torch_hardware.native_precision(model.device)
    dtype = torch_hardware.DTYPES[precision]
    kinds = weights_by_kind(model, model.config.vocab_size)
    decayed = kinds["embeddings"] + ([] if muon else kinds["matrices"])
    groups = [
        {"params": decayed, "weight_decay": weight_decay},
        {"params": kinds["vectors"], "weight_decay": 0.0},
    ]
    optimizers = [torch.optim.AdamW(groups, learning_rate, (0.9, 0.99), fused=True)]
    if muon:  # torch.optim.Muon is many times slower without native bf16, so a peer gets ours
        exact = torch.bfloat16 if precision == "bf16" else torch.float32
        optimizers.append(Muon(kinds["matrices"], learning_rate, weight_decay, exact))
    for step, share in enumerate(rates):
        for part in np.split(rows(step), parts):
            inputs = collate(part)
            if model.device.type == "cuda":
                inputs = {name: tensor.pin_memory() for name, tensor in inputs.items()}
            inputs = {name: x.to(model.device, non_blocking=True) for name, x in inputs.items()}
            with torch_hardware.computing_in(dtype, model.device):
                loss = model(**inputs).loss / parts
            loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate * share
            optimizer.step()
        model.zero_grad()
    loss.item()
    return step + 1


def train_torch(
    name: str,
    data: PackedCorpus,
    settings: Settings,
    validation: Batch,
    seconds: float,
    learning_rate: float,
    block: int,
    tokens_a_step: int,
    weight_decay: float,
    muon: bool,
) -> dict[str, float]:
    import torch

    torch.manual_seed(settings.seed)
    model, collate = stock_torch(name, data.tokenizer, settings, TARGET_RATE)
    rows = rows_of(data, block, tokens_a_step, settings.seed)
    rates = countdown(seconds)
    steps = fit_torch(model, collate, rows, rates, learning_rate, 1, muon, weight_decay)

    labels = validation["targets"] if name == "gpt2" else masking.labels_in_place(validation)
    batch = {"input_ids": validation["input_ids"], "targets": labels}
    if name == "xlnet":  # as its collator trained it: a <mask> over each target, which no one sees
        batch = masking.with_targets_shown_as(validation, data.tokenizer.mask_token_id) | {
            "targets": labels
        }
        del batch["positions"]
    batch = {key: array.reshape(-1, block) for key, array in batch.items()}

    @torch.no_grad()
    def summed(part: Batch) -> float:
        inputs = {"input_ids": part["input_ids"]}
        if name == "xlnet":
            everywhere = np.tile(np.arange(block), (len(part["targets"]), 1))
            inputs = permutation.stock_inputs(part | {"positions": everywhere})
            del inputs["labels"]
        logits = model(**{key: torch.tensor(array) for key, array in inputs.items()}).logits
        targets = torch.tensor(part["targets"]).flatten()
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), targets, reduction="sum"
        ).item()

    model.eval()
    return {"loss": mean_loss(summed, batch, 16), "steps": steps}


def keras_hub_gpt2(vocab_size: int, settings: Settings, dtype: str) -> Any:
    import keras_hub

    backbone = keras_hub.models.GPT2Backbone(
        vocab_size,
        settings.layers,
        settings.heads,
        settings.width,
        settings.feed_forward,
        dropout=0.0,
        max_sequence_length=settings.block_size,
        dtype=dtype,
    )
    return keras_hub.models.GPT2CausalLM(backbone, preprocessor=None)


def train_keras_hub(
    data: PackedCorpus,
    settings: Settings,
    validation: Batch,
    seconds: float,
    learning_rate: float,
    block: int,
    tokens_a_step: int,
    weight_decay: float,
    muon: bool,
) -> dict[str, float]:
    from nbhelpers.system import keras_hardware as hardware
    from nbhelpers.system.keras_startup import keras
    from nbhelpers.training.engines.keras_optimizers import our_optimizer

    keras.utils.set_random_seed(settings.seed)
    precision = hardware.native_precision(hardware.choose_devices("cpu")[0])
    model = keras_hub_gpt2(len(data.tokenizer), settings, hardware.POLICIES[precision])
    recipe = replace(settings, muon=muon, weight_decay=weight_decay, decay_embeddings=True)
    optimizer = our_optimizer(model, recipe, precision == "bf16")  # Keras's own Muon or AdamW
    optimizer.global_clipnorm = 1.0
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    # Its default, XLA, was the slower on a CPU.
    model.compile(optimizer=optimizer, loss=loss, weighted_metrics=None, jit_compile=False)

    def inputs(batch: Batch) -> dict[str, np.ndarray]:
        return {"token_ids": batch["input_ids"], "padding_mask": batch["targets"] != IGNORED}

    rows = rows_of(data, block, tokens_a_step, settings.seed, extra=1)
    for step, share in enumerate(countdown(seconds)):
        optimizer.learning_rate.assign(learning_rate * share)
        batch = shift(rows(step))
        keras.Model.train_on_batch(model, inputs(batch), batch["targets"])

    def summed(part: Batch) -> float:
        logits = keras.ops.cast(model(inputs(part)), "float32")
        return float(loss(part["targets"], logits)) * target_count(part)

    in_rows = {key: array.reshape(-1, block) for key, array in validation.items()}
    return {"loss": mean_loss(summed, in_rows, 32), "steps": step + 1}
