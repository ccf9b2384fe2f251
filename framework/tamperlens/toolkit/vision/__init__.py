"""What analyzers of pixels share: keypoints, alignment, a picture's JPEG history, and generators' traces."""
