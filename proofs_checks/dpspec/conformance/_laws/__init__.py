"""Testing a sampler that draws its own coins against its exact law."""
