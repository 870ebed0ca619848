import base64

import numpy as np
import pytest
from support import dataset

from nbhelpers.display.picture import Picture, canvas
from nbhelpers.objectives.masking import mask_tokens
from nbhelpers.views import plots, show

HOSTILE = "<script>alert(1)</script> $x$"


def test_users_text_stays_text(tokenizer):
    def fill_mask(prompt, top_k):
        return [{"token_str": HOSTILE, "score": 0.5}]

    for shown in (
        show.documents(dataset(HOSTILE)),
        show.tokens(tokenizer, HOSTILE),
        show.fillings(fill_mask, [HOSTILE]),
        show.table([HOSTILE], [[HOSTILE]]),
        show.samples([{"step": 1, "validation_loss": 1.0, "sample": HOSTILE}]),
        show.tagged([HOSTILE], [HOSTILE], ["X"]),
        show.order([HOSTILE, "b"], [1]),
        show.passage(HOSTILE * 3, (len(HOSTILE), 2 * len(HOSTILE))),
        show.outcomes({"result": str, "error": float}, text=HOSTILE),
    ):
        assert "<script" not in shown._repr_html_()
        assert "&lt;script" in shown._repr_html_()


def test_a_masked_row_shows_each_answer_beside_its_target(tokenizer):
    ids = tokenizer(["la hundo"], return_tensors="np")["input_ids"]
    batch = mask_tokens(ids, tokenizer, 1.0, np.random.default_rng(1))
    start, first, second, end = repr(show.masked(tokenizer, batch)).split()
    assert (start, first[-4:], second[-7:], end) == ("<s>", "/·la", "/·hundo", "</s>")


def test_the_loss_curve_draws_the_history_and_the_time_left():
    history = [
        {"step": 0, "seconds": 0, "progress": 0, "train_loss": None, "validation_loss": 7.0},
        {"step": 50, "seconds": 10, "progress": 0.25, "train_loss": 6.0, "validation_loss": 5.0},
    ]
    picture = plots.loss_curve(history, baseline=6.5)
    [axes] = picture.figure.axes
    assert [list(line.get_ydata()) for line in axes.lines] == [[6.0], [7.0, 5.0], [6.5, 6.5]]
    assert "30 s left" in axes.get_title()


@pytest.mark.filterwarnings("error")
def test_any_token_can_label_a_figure():
    picture = plots.attention_heads(np.ones((2, 3, 3)), ["$\\frac$", "日本", "🙂"])
    content, metadata = picture._repr_mimebundle_()
    assert base64.b64decode(content["image/png"]).startswith(b"\x89PNG")
    assert metadata["image/png"]["alt"] == "Attention weights of 2 heads over 3 tokens."
    hostile = Picture(canvas()[0], '"><b>')._repr_mimebundle_()[0]["text/html"]
    assert hostile.startswith('<img alt="&quot;&gt;&lt;b&gt;" ')
