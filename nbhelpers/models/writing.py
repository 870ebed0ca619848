"""Text from any causal model."""

from typing import Any

import numpy as np

from nbhelpers.decoding import Strategy, continued
from nbhelpers.models.calling import is_from_transformers, is_keras, numpy_logits
from nbhelpers.system.quiet import quiet_transformers


def write(
    model: Any,
    tokenizer: Any,
    prompt: str,
    context: int,
    max_new_tokens: int = 40,
    temperature: float = 0.8,
    seed: int | None = None,
    stop_at_end: bool = True,
) -> str:
    """The prompt and its continuation. The model sees the last `context` tokens."""
    strategy, rng = Strategy(temperature), np.random.default_rng(seed)
    end = tokenizer.eos_token_id if stop_at_end else None
    if is_keras(model):
        from nbhelpers import gpt2

        if type(model) is gpt2.GPT2:
            options = {"temperature": temperature, "seed": seed, "stop_at_end": stop_at_end}
            return gpt2.generate(model, tokenizer, prompt, max_new_tokens=max_new_tokens, **options)
    else:
        model.eval()

    def afresh(ids: list[int]) -> list[int]:
        """Each token costs a whole pass, and that pass has the shape that training had."""
        new: list[int] = []
        while len(new) < max_new_tokens and new[-1:] != [end]:
            window = (ids + new)[-context:]
            row = np.pad(window, (0, context - len(window)))[None]
            logits = numpy_logits(model, row)[0, len(window) - 1, : len(tokenizer)]
            new.append(strategy.choose(logits, rng))
        return new

    def with_cache(ids: list[int]) -> list[int]:
        import torch

        class Choose:  # transformers then takes the likeliest token, which is the one chosen here
            def __call__(self, _: Any, scores: Any) -> Any:
                token = strategy.choose(scores[0, : len(tokenizer)].cpu().numpy(), rng)
                return torch.zeros_like(scores).index_fill(1, scores.new_tensor(token).long(), 1)

        new: list[int] = []
        while len(new) < max_new_tokens and new[-1:] != [end]:
            count = min(max_new_tokens - len(new), context // 2)
            window = torch.tensor([(ids + new)[count - context :]], device=model.device)
            with quiet_transformers():
                written = model.generate(
                    window,
                    attention_mask=torch.ones_like(window),
                    do_sample=False,
                    num_beams=1,
                    max_new_tokens=count,
                    eos_token_id=end,
                    logits_processor=[Choose()],
                )
            new += written[0, window.shape[1] :].tolist()
        return new

    is_stock = is_from_transformers(model) and type(model).__module__.startswith("transformers.")
    return continued(tokenizer, prompt, with_cache if is_stock else afresh)
