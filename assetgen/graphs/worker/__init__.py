"""What needs torch: the graphs that TorchScript makes, and the operators that a call dispatches to."""
