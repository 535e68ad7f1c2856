from runs.harness import faulty, native

__all__ = ["faulty", "native"]
