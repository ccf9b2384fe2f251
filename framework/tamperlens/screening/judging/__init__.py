"""From stored evidence, the scale, the calibration and the rules to a verdict. Pure functions, with no I/O."""
