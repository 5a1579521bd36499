"""File formats that hold images. A reader is `read(path, layout) -> Raw`."""

# Each format's module, and a pattern for the file names that it takes. The first match counts.
FORMATS = {
    "folder": ("folder", r"\.zip$"),
    "csv": ("csv_file", r"\.[ct]sv(\.gz|\.bz2)?$"),
    "npy": ("npy", r"\.npy$"),
    "npz": ("npz", r"\.npz$"),
    "hdf5": ("hdf5", r"\.(h5|hdf5?)$"),
    "mat": ("matlab", r"\.mat$"),
    "idx": ("idx", r"[-._]idx\d?([-._]|$)"),
    "libsvm": ("libsvm", r"\.(libsvm|svm|svmlight|txt|t|tr|scale)(\.gz|\.bz2)?$|^[^.]+\.bz2$"),
}
