"""What a plugin author reads: analyzers, pages, results, models, hooks and errors."""
