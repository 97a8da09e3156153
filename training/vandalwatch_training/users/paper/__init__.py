"""Reruns Yuan et al. (2017) on the network that ships, with the paper's aspects in place of ours."""
