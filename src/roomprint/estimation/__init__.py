"""From speech to a room: features, the network, pooling, intervals and what the embedding serves."""
