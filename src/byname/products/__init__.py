"""Models that link mentions to the rows of a product catalog."""
