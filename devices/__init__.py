"""Where models run: one protocol, and the devices that speak it."""
