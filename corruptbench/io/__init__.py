"""Files, downloads and arrays, as they come in and go out."""
