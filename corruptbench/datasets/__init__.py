"""Where images come from: public data sets, the user's files, and their splits."""

DATASETS = {
    "digits": "datasets.digits:Digits",
    "usps": "datasets.usps:USPS",
    "mnist": "datasets.mnist:MNIST",
    "cifar10": "datasets.cifar10:CIFAR10",
    "pie": "datasets.pie:PIE",
    "pie-original": "datasets.pie_original:PIEOriginal",
    "yaleb": "datasets.yaleb:YaleB",
    "groceries": "datasets.groceries:Groceries",
    "files": "datasets.files:Files",
}
