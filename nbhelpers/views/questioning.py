"""Trying out a finished run, in whichever way its objective allows."""

from nbhelpers.corpus import Corpus, questions
from nbhelpers.display.markup import Markup
from nbhelpers.system.quiet import quiet_transformers
from nbhelpers.tokenizer import load_tokenizer
from nbhelpers.training import Run
from nbhelpers.views import show


def try_out(run: Run, corpus: Corpus, device: str = "auto") -> Markup:
    """Each branch imports its own framework, so that only one is ever loaded."""
    folder, objective = run.model_folder, run.metrics["settings"]["objective"]
    tokenizer = load_tokenizer(folder)
    if objective == "clm":
        from nbhelpers.gpt2 import generate, load_gpt2
        from nbhelpers.system.keras_hardware import on_device

        prompts = questions.opening_prompts(corpus)
        with on_device(device):
            model = load_gpt2(folder)
            rows = [(p, generate(model, tokenizer, p, temperature=0.7, seed=0)) for p in prompts]
        return show.table(["Prompt", "Continued"], rows)

    from transformers import XLNetLMHeadModel, pipeline

    from nbhelpers.system.torch_hardware import chosen_device

    with quiet_transformers():
        if objective == "mlm":
            fill_mask = pipeline("fill-mask", str(folder), device=chosen_device(device))
            return show.fillings(fill_mask, questions.gap_prompts(corpus))
        xlnet = XLNetLMHeadModel.from_pretrained(folder)
    return show.long_fillings(xlnet, tokenizer, questions.long_gap_prompts(corpus))
