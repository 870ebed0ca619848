"""Each model family's conventions: its special tokens, and how it frames a text with them."""

from collections.abc import Set
from dataclasses import dataclass

from tokenizers import AddedToken, Tokenizer, processors
from transformers import PreTrainedTokenizerFast


@dataclass(frozen=True)
class Style:
    roles: dict[str, str]  # ids are given out in this order
    single: str  # `$A` stands for the text, `$B` for a second one, `:1` for a segment id
    pair: str
    model_inputs: tuple[str, ...] = ("input_ids", "attention_mask")
    padding_side: str = "right"
    algorithm: str = "bpe"
    space_first: bool = True  # so that a text's first word gets the same token as anywhere else

    @property
    def special_tokens(self) -> list[str]:
        return list(dict.fromkeys(self.roles.values()))


STYLES = {
    "mlm": Style(
        roles={
            "bos_token": "<s>",
            "pad_token": "<pad>",
            "eos_token": "</s>",
            "unk_token": "<unk>",
            "mask_token": "<mask>",
            "cls_token": "<s>",
            "sep_token": "</s>",
        },
        single="<s> $A </s>",
        pair="<s> $A </s> </s> $B </s>",
    ),
    "clm": Style(
        roles={"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>"},
        single="$A",
        pair="$A $B",
        # Decoding would take that space off again, and off the start of every continuation too.
        space_first=False,
    ),
    # XLNet puts <cls> last, so it pads on the left to keep that token in the last column.
    "plm": Style(
        roles={
            "unk_token": "<unk>",
            "bos_token": "<s>",
            "eos_token": "</s>",
            "cls_token": "<cls>",
            "sep_token": "<sep>",
            "pad_token": "<pad>",
            "mask_token": "<mask>",
        },
        single="$A:0 <sep>:0 <cls>:2",
        pair="$A:0 <sep>:0 $B:1 <sep>:1 <cls>:2",
        model_inputs=("input_ids", "token_type_ids", "attention_mask"),
        padding_side="left",
        algorithm="unigram",
    ),
}


def special_ids(tokenizer: PreTrainedTokenizerFast) -> list[int]:
    """`all_special_ids` lacks those that were added with `add_tokens(..., special_tokens=True)`."""
    added = (number for number, token in tokenizer.added_tokens_decoder.items() if token.special)
    return sorted({*tokenizer.all_special_ids, *added})


def style_with(tokens: Set[str]) -> Style | None:
    """The family whose special tokens these include. XLNet's include all of RoBERTa's."""
    fitting = (style for style in STYLES.values() if tokens >= set(style.special_tokens))
    return max(fitting, key=lambda style: len(style.special_tokens), default=None)


def with_conventions(backend: Tokenizer, style: Style) -> PreTrainedTokenizerFast:
    """Add a family's conventions to a bare byte-level tokenizer, and wrap it for transformers.

    The wrapper is the generic class on purpose. RobertaTokenizer and its kin rebuild their own
    pipeline when a folder is loaded, and can then give other ids than the model was trained on.
    """
    # A word's token includes the space before it, so the mask that replaces it must take that too.
    tokens = {
        text: AddedToken(text, lstrip=text == "<mask>", normalized=False, special=True)
        for text in style.special_tokens
    }
    backend.add_special_tokens(list(tokens.values()))
    ids = [(text, backend.token_to_id(text)) for text in tokens]
    frame = processors.TemplateProcessing(style.single, style.pair, special_tokens=ids)
    backend.post_processor = processors.Sequence([processors.ByteLevel(trim_offsets=True), frame])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_input_names=list(style.model_inputs),
        padding_side=style.padding_side,
        clean_up_tokenization_spaces=False,
        **{role: tokens[text] for role, text in style.roles.items()},
    )
