"""Quantized tensors and layers, under QNNPACK."""
