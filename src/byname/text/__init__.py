"""Posts and mentions, tokens, folding, markup zones, vocabulary and phrase matching."""
