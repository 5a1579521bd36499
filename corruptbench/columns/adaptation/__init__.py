"""Ways for a PyTorch network to change itself on the test images, without their labels."""

ADAPTATIONS = {
    "batch-statistics": "columns.adaptation.batch_statistics:BatchStatistics",
    "tent": "columns.adaptation.tent:Tent",
}
