"""Making, indexing, converting and reshaping tensors."""
