"""Pretrained models: where their weights come from, and how each library loads them."""
