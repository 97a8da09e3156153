"""The format of model bundles, the bundles that ship in the wheel, and what the models share."""
