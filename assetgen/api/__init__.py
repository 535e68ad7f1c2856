"""The public functions, one to a module. Import them from `assetgen` itself."""
