"""Score a model folder, or a running server, on labelled pictures.

Each kind of input (crops, scenes, supplementary plates, transcripts, photos without signs) has a
`ScoredSet` subclass, which turns the model's answers into metrics and a list of mistakes.
`paired` compares two models' results on the same sets.
"""
