"""The test vectors and their JSON Schemas: data only. See docs/formats/vectors.md."""
