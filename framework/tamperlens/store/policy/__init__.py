"""The rules and the calibration in force, and the verdicts that follow from them."""
