"""Measuring images. Only this package needs numpy, scipy and the image decoders."""
