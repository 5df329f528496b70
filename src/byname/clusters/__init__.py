"""Brown clustering: words that keep the same company get bit paths that start alike."""
