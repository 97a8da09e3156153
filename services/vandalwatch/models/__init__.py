"""The format of model bundles, and the bundles that ship in the wheel."""
