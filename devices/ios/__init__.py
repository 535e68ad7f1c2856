"""iOS simulators, through `xcrun simctl`."""
