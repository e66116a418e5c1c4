"""Draws that are themselves compared: coins, choices made from uniforms, randomised response."""
