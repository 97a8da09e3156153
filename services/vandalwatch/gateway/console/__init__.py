"""The review console: pages for patrollers."""
