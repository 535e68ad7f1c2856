"""What an asset is: the description and expected outputs that make a `.ptl` file prove itself."""
