"""What tests and benchmarks share: servers on loopback, trial analyzers and ways to run the product."""
