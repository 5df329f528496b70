"""The JSON API and the review page. Needs the `serve` extra."""
