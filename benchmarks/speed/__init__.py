"""Speed beside PyTorch, fastText, TF-IDF and Captum, through every interface."""
