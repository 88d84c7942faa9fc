"""Section 4 of Zhao et al. 2021, and its future work, on Yelp reviews."""
