"""Linear-chain CRFs: `training.train` learns one, and `viterbi` decodes with it.

Label 0 means "outside". It is taken to stand before and after every sequence, and may follow itself.
"""
