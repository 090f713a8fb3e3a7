"""The fast path for BERT and ESM-2, which computes what the plain `Network` does.

`PackedNetwork` reads windows end to end (`batches`, `packing`), on any device. For fine-tuning on
CUDA in bfloat16 it also compiles its layers, with a Triton attention kernel (`flash`) and cheaper
dropout (`dropout`), and replays whole steps (`cuda_graphs`).

Only `encoders.opening` imports this folder.
"""
