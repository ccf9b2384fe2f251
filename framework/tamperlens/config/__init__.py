"""Settings, logging, the plugin registry, and the plan of which analyzers a job gets."""
