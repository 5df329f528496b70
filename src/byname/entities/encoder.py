"""A frozen Hugging Face encoder that gives each word of a message a vector."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import torch
import transformers

from byname.errors import BynameError

# The last third of a masked language model serves its own objective: names are clearer below it.
DEPTH = 2 / 3
PIECES = 5  # Subwords of a word that are read; the rest of a long hashtag adds time and little else.
WINDOW = 80  # Words that are read together. With PIECES it keeps within the usual 512 positions.
BATCH = 1536  # Subwords in one pass.


class Encoder:
    """The lower layers of a model from the hub or a folder. Code that comes with a model is never run."""

    def __init__(self, name: str):
        options = {"trust_remote_code": False}
        try:
            with _quiet():
                config = transformers.AutoConfig.from_pretrained(name, **options)
                config.num_hidden_layers = max(1, round(config.num_hidden_layers * DEPTH))
                self.model = transformers.AutoModel.from_pretrained(
                    name, config=config, dtype=fastest_type(), **options
                )
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, add_prefix_space=True, **options
                )
        except (OSError, ValueError, AttributeError, NotImplementedError) as error:
            raise BynameError(f"cannot load the teacher {name!r}: {str(error).splitlines()[0]}") from error
        if config.is_encoder_decoder or None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise BynameError(f"the teacher {name!r} is not an encoder of the BERT family")
        self.model.requires_grad_(False)
        self.width: int = config.hidden_size

    def encode(self, messages: Sequence[Sequence[str]]) -> torch.Tensor:
        """One bfloat16 row a word: the mean over its subwords, and over the upper half of the layers."""
        words = list(dict.fromkeys(chain.from_iterable(messages)))
        cut = self.tokenizer(words, add_special_tokens=False)["input_ids"] if words else []
        pieces = {
            word: ids[:PIECES] or [self.tokenizer.unk_token_id] for word, ids in zip(words, cut, strict=True)
        }

        # Windows of one length go together, so nothing is padded. A window is its ids and each one's row.
        by_length: dict[int, list[tuple[list[int], list[int]]]] = defaultdict(list)
        sizes: list[int] = []
        for message in messages:
            for start in range(0, len(message), WINDOW):
                window = [pieces[word] for word in message[start : start + WINDOW]]
                rows = [row for row, ids in enumerate(window, len(sizes)) for _ in ids]
                ids = [self.tokenizer.cls_token_id, *chain.from_iterable(window), self.tokenizer.sep_token_id]
                by_length[len(ids)].append((ids, rows))
                sizes += map(len, window)

        sums = torch.zeros(len(sizes), self.width)
        for length, windows in by_length.items():
            for start in range(0, len(windows), size := max(1, BATCH // length)):
                inputs, owners = map(torch.tensor, zip(*windows[start : start + size], strict=True))
                layers = self.model(input_ids=inputs, output_hidden_states=True).hidden_states
                upper = torch.stack(layers[len(layers) // 2 :]).mean(0)
                sums.index_add_(0, owners.flatten(), upper[:, 1:-1].flatten(0, 1).float())
        return sums.div_(torch.tensor(sizes)[:, None]).bfloat16()


def fastest_type() -> torch.dtype:
    """bfloat16 is four times as fast where the processor multiplies it, and far slower elsewhere."""
    able = torch.cpu.get_capabilities()
    return torch.bfloat16 if able.get("avx512_bf16") or able.get("amx_bf16") else torch.float32


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report about the layers that are left out on purpose."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)
