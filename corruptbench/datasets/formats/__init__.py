"""File formats that hold images."""
