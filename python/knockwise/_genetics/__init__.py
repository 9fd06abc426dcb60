"""Hidden Markov knockoffs, and the association studies that are built on them."""
