"""Hugging Face encoders: their files, tokens, frozen vectors and fine-tuning.

`checkpoint` finds and pins an encoder's files, and its `Tokenizer` turns a gene into `Window`s. A
`Network` is the stock `transformers` model on a `Device`, and turns windows into a gene's vector.
`open_network` returns one, or the faster subclass in `fast/` where the architecture allows it.

`frozen.embed` computes those vectors once and caches them. To fine-tune, a `Classifier` puts a head
on the network, and a `FinetunedLearner` trains it by a `Recipe` for the nested loop.
"""
