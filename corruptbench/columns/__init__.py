"""The table's columns: one protocol over our methods, networks, plug-ins and predictions."""

# The kinds that are not estimators; those are in `methods.METHODS`.
COLUMNS = {
    "onnx": "columns.networks.onnx_file:Onnx",
    "torch": "columns.networks.torch_module:Torch",
    "huggingface": "columns.networks.huggingface:HuggingFace",
    "resnet20": "columns.networks.resnet20:ResNet20",
    "saved": "columns.saved:Saved",
    "predictions": "columns.imported:Imported",
}
