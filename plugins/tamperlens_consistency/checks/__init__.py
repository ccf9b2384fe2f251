"""One module for each question that is asked of a case. Each writes its answers into a `Report`."""
