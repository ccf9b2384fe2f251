"""Disguised copies, and the fitting of the projection with which `reuse` describes keypoints."""
