"""Events, tracks, and the algorithms that build and resolve them."""
