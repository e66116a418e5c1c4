"""What is claimed of a mechanism: one (ε, δ), ρ, μ or a whole curve. Verdicts rest on this."""
