"""Typed entities: FS-NER's filters, and the weighted tagger that learns weights for their features."""
