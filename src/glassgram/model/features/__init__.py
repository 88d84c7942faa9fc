"""From tokens to activations, and from activations back to the tokens that caused them."""
