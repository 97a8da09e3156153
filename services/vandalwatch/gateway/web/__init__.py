"""HTTP: what happens around every request, and the addresses that take them."""
