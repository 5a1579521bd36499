"""Decoding one image file."""
