"""Jobs that join runs: listing, comparing, merging and reporting them."""
