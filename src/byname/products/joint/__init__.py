"""The default linker: it decides in context, and at once, whether a span is a product and which."""
