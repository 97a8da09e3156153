"""Groups the accounts that vandalise together."""
