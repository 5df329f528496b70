"""GREN: generate candidate names, recognise their mentions with a CRF, and normalise them to the catalog.

`learning.learn_gren` is the outline, and `model.GrenModel` its result. Section numbers refer to the thesis.
"""
