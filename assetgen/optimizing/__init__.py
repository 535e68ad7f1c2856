"""Optimizes a model for XNNPACK or Vulkan."""
