"""What no phone can run. These assets never count toward Android or iOS."""
