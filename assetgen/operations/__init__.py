"""What the product does, free of any interface: the command line only calls these and prints."""
