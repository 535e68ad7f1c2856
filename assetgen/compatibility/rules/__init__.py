"""One module for each kind of fault. A rule takes a `Trial` and yields findings."""
