"""Public helpers for plugins. Import the module that you need, so that nothing else is loaded."""
