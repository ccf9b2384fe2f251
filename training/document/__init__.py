"""Data generation and training for the models of the `document` analyzer."""
