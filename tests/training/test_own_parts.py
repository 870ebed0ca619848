import numpy as np
import pytest
import torch
from support import largest_difference, tiny_settings, train_until_stopped
from torch import nn
from transformers import AutoModelForMaskedLM

from nbhelpers.errors import NbhelpersError
from nbhelpers.models import build_model
from nbhelpers.objectives.masking import labels_in_place, mask_tokens
from nbhelpers.system.model_files import model_folder
from nbhelpers.training import train


class Small(nn.Module):
    def __init__(self, vocab_size, causal=True, batch_first=True):
        super().__init__()
        self.causal, self.words = causal, nn.Embedding(vocab_size, 32)
        self.block = nn.TransformerEncoderLayer(32, 2, 64, batch_first=batch_first)
        self.head, self.unused = nn.Linear(32, vocab_size), nn.Linear(32, 32)
        nn.init.zeros_(self.block.self_attn.out_proj.weight)  # which would hide a leak at first

    def forward(self, ids):
        mask = nn.Transformer.generate_square_subsequent_mask(ids.shape[1]) if self.causal else None
        return self.head(self.block(self.words(ids), mask))


@pytest.fixture
def causal(packed):
    """The usual framework for these settings is TensorFlow, but the model decides."""
    return packed("clm"), tiny_settings("clm", steps=80, batch_size=16)


def test_a_module_trains_as_a_copy_and_is_saved_as_weights_alone(causal):
    data, settings = causal
    model = Small(len(data.tokenizer))
    before = model.head.weight.clone()
    run = train(data, settings, model=model)
    assert run.beats_baseline
    assert torch.equal(model.head.weight, before)
    assert not torch.equal(run.model.head.weight, before)
    assert not (run.model_folder / "config.json").exists()
    assert "author's own model" in (run.model_folder / "README.md").read_text("utf-8")
    with pytest.raises(NbhelpersError, match="only the weights"):
        model_folder(run.folder)
    assert train(data, settings, model=model).folder != run.folder


def test_it_resumes_and_reloads_in_a_folder_that_is_named(causal, tmp_path, capsys):
    data, settings = causal
    model = Small(len(data.tokenizer))
    whole = train(data, settings, tmp_path / "whole", model=model)
    train_until_stopped(data, settings, tmp_path / "stopped", 30, model=model)
    train(data, settings, tmp_path / "stopped", model=model)
    assert largest_difference(tmp_path / "whole", tmp_path / "stopped") == 0
    again = train(data, settings, tmp_path / "whole", model=model)
    assert "Changes to your own code cannot be seen" in capsys.readouterr().out
    assert torch.equal(again.model.head.weight, whole.model.head.weight)
    with pytest.raises(NbhelpersError, match="own_model was"):
        train(data, settings, tmp_path / "whole", model=Small(len(data.tokenizer) + 1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda size: Small(size, causal=False), "can see its targets.*causal mask"),
        (lambda size: Small(size, causal=False, batch_first=False), "batch_first=True"),
        (lambda size: Small(size).words, r"must give logits of shape \(2, 32, \d+\)"),
        (lambda size: Small, r"such as MyModel\(\)"),
    ],
)
def test_a_faulty_model_is_stopped_before_training(causal, runs, make, message):
    data, settings = causal
    with pytest.raises(NbhelpersError, match=message):
        train(data, settings, model=make(len(data.tokenizer)))
    assert not runs.exists()


def silence_attention(model):
    model.roberta.encoder.layer[0].attention.register_forward_hook(lambda _, x, y: (x[0], *y[1:]))


def swap_activation(model):
    model.roberta.encoder.layer[0].intermediate.intermediate_act_fn = nn.Tanh()


@pytest.mark.parametrize("change", [None, silence_attention, swap_activation])
def test_a_change_to_a_stock_model_is_trained_and_never_saved_as_stock(data, change):
    settings = tiny_settings()
    model, usual = build_model(data, settings), train(data, settings).metrics["validation_loss"]
    if change:
        change(model)
    run = train(data, settings, model=model)
    assert (run.metrics["validation_loss"] == pytest.approx(usual, abs=1e-4)) is (change is None)
    assert (run.model_folder / "config.json").exists() is (change is None)
    if not change:
        saved = AutoModelForMaskedLM.from_pretrained(run.model_folder)
        assert torch.equal(saved.lm_head.bias, run.model.lm_head.bias)


def test_own_batches_are_trained_on_and_validation_stays_ours(data):
    def ours(ids, rng):
        return mask_tokens(ids, data.tokenizer, 0.25, rng)

    def in_place(ids, rng):
        return {"input_ids": (b := ours(ids, rng))["input_ids"], "targets": labels_in_place(b)}

    def heavy(ids, rng):
        return mask_tokens(ids, data.tokenizer, 0.9, rng)

    usual, *runs = (
        train(data, tiny_settings(), make_batch=f) for f in (None, ours, in_place, heavy)
    )
    same, alike, other = (largest_difference(usual.folder, run.folder) for run in runs)
    assert same == 0 and alike < 1e-3 < other
    assert runs[2].metrics["history"][0] == usual.metrics["history"][0]


@pytest.mark.parametrize(
    ("make_batch", "message"),
    [
        (lambda ids, rng: {"input_ids": ids[:, 1:], "targets": ids[:, 1:]}, "its own answers"),
        (lambda ids, rng: {"input_ids": ids[:, 1:], "labels": ids[:, 1:]}, "return targets too"),
        (lambda ids, rng: {"input_ids": ids[:, 1:], "targets": ids[:, 2:]}, "targets of shape"),
        (lambda ids, rng: {"input_ids": ids[:, 1:], "targets": -ids[:, 1:]}, "an id outside"),
        (lambda ids, rng: ids, "a dict of arrays"),
    ],
)
def test_a_faulty_batch_is_stopped_before_training(causal, make_batch, message):
    with pytest.raises(NbhelpersError, match=message):
        train(*causal, make_batch=make_batch)


def test_an_optimizer_keeps_its_own_rate_which_the_schedule_scales(data, tmp_path):
    rates = []

    class Watched(torch.optim.SGD):
        def step(self):
            rates.append(self.param_groups[0]["lr"])
            super().step()

    parts = {"optimizer": lambda model: Watched(model.parameters(), 0.1, momentum=0.9)}
    train(data, tiny_settings(), tmp_path / "whole", **parts)
    assert max(rates) == 0.1 > 10 * rates[-1] > 0
    train_until_stopped(data, tiny_settings(), tmp_path / "stopped", 8, **parts)
    train(data, tiny_settings(), tmp_path / "stopped", **parts)
    assert largest_difference(tmp_path / "whole", tmp_path / "stopped") == 0


def test_an_optimizer_of_the_original_model_is_refused(data):
    model = build_model(data, tiny_settings())
    made = torch.optim.SGD(model.parameters(), 0.1)
    for optimizer, message in ((made, "must be a function"), (lambda _: made, "another model's")):
        with pytest.raises(NbhelpersError, match=message):
            train(data, tiny_settings(), model=model, optimizer=optimizer)


@pytest.mark.tensorflow
def test_a_keras_model_and_optimizer_train_and_resume(causal, tmp_path):
    from nbhelpers.system.keras_startup import keras

    class Recurrent(keras.Model):
        def __init__(self, size, backwards=False, **options):
            super().__init__(**options)
            self.words, self.head = keras.layers.Embedding(size, 16), keras.layers.Dense(size)
            self.mix = keras.layers.SimpleRNN(16, return_sequences=True, go_backwards=backwards)

        def call(self, ids):
            return self.head(self.mix(self.words(ids)))

    data, settings = causal
    model = Recurrent(len(data.tokenizer))
    parts = {"model": model, "optimizer": lambda _: keras.optimizers.Adam(0.03), "quiet": True}
    run = train(data, settings, tmp_path / "whole", **parts)
    assert run.beats_baseline
    assert not np.array_equal(run.model.head.kernel, model.head.kernel)
    train_until_stopped(data, settings, tmp_path / "stopped", 30, **parts)
    train(data, settings, tmp_path / "stopped", **parts)
    assert largest_difference(tmp_path / "whole", tmp_path / "stopped") == 0
    with pytest.raises(NbhelpersError, match="can see its targets"):
        train(data, settings, model=Recurrent(len(data.tokenizer), backwards=True))


@pytest.mark.tensorflow
@pytest.mark.parametrize("changed", [False, True])
def test_a_changed_keras_gpt2_is_trained_as_changed(causal, changed):
    from nbhelpers.system.keras_startup import keras

    data, settings = causal[0], tiny_settings("clm")
    model = build_model(data, settings)
    if changed:
        model.blocks[0].mlp.activation = keras.ops.tanh
    run = train(data, settings, model=model)
    assert (run.model.blocks[0].mlp.activation is keras.ops.tanh) is changed
    assert (run.model_folder / "config.json").exists() is not changed


@pytest.mark.tensorflow
def test_a_functional_keras_model_can_fill_gaps(data):
    from nbhelpers.system.keras_startup import keras

    size, ids = len(data.tokenizer), keras.Input((32,), dtype="int32")
    mixed = keras.layers.Conv1D(32, 3, padding="same")(keras.layers.Embedding(size, 32)(ids))
    model = keras.Model(ids, keras.layers.Dense(size)(mixed))
    before = model.get_weights()
    assert train(data, tiny_settings(steps=200, batch_size=16), model=model).beats_baseline
    assert all(map(np.array_equal, before, model.get_weights()))
