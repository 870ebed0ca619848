import json
import shutil

import pytest
from support import tiny_settings, train_until_stopped

from nbhelpers.cli import main
from nbhelpers.errors import NbhelpersError
from nbhelpers.objectives.masking import mask_tokens
from nbhelpers.training import train
from nbhelpers.using import compare


@pytest.fixture
def copy_with(trained, tmp_path):
    """A copy of one run, as if it had had other settings and another loss."""

    def copy(name, loss, **changes):
        folder = shutil.copytree(trained("mlm").folder, tmp_path / name)
        record, metrics = (
            json.loads((folder / f).read_bytes()) for f in ("run.json", "metrics.json")
        )
        record["request"] |= changes
        (folder / "run.json").write_text(json.dumps(record), "utf-8")
        (folder / "metrics.json").write_text(
            json.dumps(metrics | {"validation_loss": loss}), "utf-8"
        )
        return folder

    return copy


@pytest.mark.parametrize(("gap", "said"), [(0.1, "within the spread"), (0.3, "more than the")])
def test_seeds_are_pooled_and_a_gap_is_held_against_their_spread(copy_with, gap, said):
    runs = [
        copy_with(f"{name}{seed}", loss + seed / 10, seed=seed, dropout=dropout)
        for name, loss, dropout in (("worse", 3 + gap, 0.0), ("better", 3, 0.2))
        for seed in range(3)
    ]
    found = compare(*runs, runs[0])
    assert found.differing == ["dropout"]
    assert [len(group.runs) for group in found.groups] == [3, 3]
    [verdict] = found.verdicts
    assert verdict.startswith(f"better0 is ahead of worse0 by {gap:.3f}")
    assert said in verdict
    assert "0.227" in verdict  # t of 2.776 for 4 degrees of freedom, times 0.1 * sqrt(2 / 3)


def test_one_seed_each_proves_nothing(copy_with, tmp_path, capsys):
    runs = [str(copy_with("a", 3.0)), str(copy_with("<b>$", 3.5, layers=3))]
    assert main(["compare", *runs, "--plot", str(tmp_path / "curves.png")]) == 0
    assert "that may be chance" in capsys.readouterr().out
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "<b>" not in compare(runs)._repr_html_()


def test_losses_under_other_tokenizers_are_never_ranked(copy_with):
    found = compare(copy_with("a", 3.0), copy_with("b", 2.0, tokenizer="other"))
    assert found.differing == ["tokenizer"]
    assert "cannot be ranked" in str(found)


def test_runs_with_own_code_are_pooled_only_by_name(data):
    def masking(ids, rng):
        return mask_tokens(ids, data.tokenizer, 0.5, rng)

    runs = [train(data, tiny_settings(seed=seed), make_batch=masking) for seed in (0, 1)]
    assert len(compare(runs).groups) == 2
    assert len(compare({"mine": runs}).groups) == 1


def test_an_unfinished_run_is_named(data, tmp_path):
    train_until_stopped(data, tiny_settings(), tmp_path / "run", 2)
    with pytest.raises(NbhelpersError, match="has not finished"):
        compare(tmp_path / "run")
