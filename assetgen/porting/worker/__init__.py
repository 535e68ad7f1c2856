"""The parts that import torch and another runtime. They run in that runtime's environment."""
