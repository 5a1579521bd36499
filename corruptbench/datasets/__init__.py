"""Where images come from: public data sets, the user's files, and their splits."""

DATASETS = {
    "digits": "datasets.digits:Digits",
    "usps": "datasets.usps:USPS",
    "mnist": "datasets.mnist:MNIST",
    "pie": "datasets.pie:PIE",
    "pie-original": "datasets.pie_original:PIEOriginal",
    "files": "datasets.files:Files",
}
