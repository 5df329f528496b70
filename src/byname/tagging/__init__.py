"""What every model shares: the tagger protocol, batching, threads and the model folder."""
