"""byname inside other tools: spaCy, Spark and notebooks."""
