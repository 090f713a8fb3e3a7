"""Hugging Face encoders: checkpoints, tokens, frozen vectors and fine-tuning."""
