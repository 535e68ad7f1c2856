"""Programs that run on a device. They stand alone, and import nothing of assetgen."""
