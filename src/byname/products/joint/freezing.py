"""From what was learned to the tables of a quick linker."""

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.counts import Counts
from byname.products.joint.estimates import Estimator
from byname.products.joint.frozen import Linker
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.usage import Usage
from byname.text.keys import chain_all
from byname.text.phrases import Phrases

# A form that is a name this often is taken for one without a look at the shorter names inside it.
_SURE = 0.98
# A word that was written so often in one case, and so seldom as a name, is not looked at in that case.
# A number always is: a context alone can make a name of "the 6".
_IDLE_USES, _IDLE_SHARE = 30, 0.01


def freeze(lexicon: Lexicon, counts: Counts) -> Linker:
    estimator, usage = Estimator(lexicon, counts), Usage(counts)
    (forms, expecting, _), occurrences = estimator.expecting(counts), estimator.occurrences(counts)
    forms["sure"] = (forms["uses"] > _SURE * (occurrences + 1)) & (lexicon.sizes > 1)
    forms["cases"] &= ~_idle_cases(forms, counts)
    order = np.argsort(-occurrences, kind="stable")  # Common forms then share the processor's cache.
    phrases = _phrases(lexicon, forms["cases"], order)
    forms, entries = _with_entries(forms.take(order), expecting.entries)
    return Linker(
        phrases, forms, usage.reading(lexicon), usage.weighing(counts), expecting._replace(entries=entries)
    )


def _idle_cases(forms: Array, counts: Counts) -> Array:
    """For each form, a bit for each case that is not worth weighing."""
    surfaces = chain_all(np.arange(tables.CASES), forms["key"][:, None])  # Of the form as one word.
    uses = counts.surfaces.at(surfaces)
    named = uses - counts.ordinary.at(surfaces)
    respaced = np.maximum(forms["uses"] - named.sum(axis=1), 0)  # These could be in any case.
    idle = (uses >= _IDLE_USES) & (named + respaced[:, None] < _IDLE_SHARE * uses)
    idle[forms["kind"] > tables.LETTERS] = False
    return np.asarray(idle @ (1 << np.arange(tables.CASES)), np.uint8)


def _phrases(lexicon: Lexicon, cases: Array, order: Array) -> Phrases:
    """A matcher that passes over a word in a case where it is no name."""
    capitals = ~(1 << tables.LOWER | 1 << tables.MIXED)  # One word is never MIXED, nor one letter CAPITAL.
    capital = cases & np.where(lexicon.lengths == 1, capitals & ~(1 << tables.CAPITAL), capitals) > 0
    lower = cases & 1 << tables.LOWER > 0
    return Phrases.of(lexicon.texts.gather(order), lower=lower[order], capital=capital[order])


def _with_entries(forms: Array, entries: Array) -> tuple[Array, Array]:
    """The forms, pointing to a copy of the entries that is in their order."""
    sizes = forms["last"] - forms["first"]
    moves = np.cumsum(sizes) - forms["last"]
    for bound in "first", "minor", "last":
        forms[bound] += moves
    return forms, entries[np.arange(len(entries)) - np.repeat(moves, sizes)]
