"""What the refinement gains on held-out training flashes of PIE. No test image is used."""

from benchmarks.measuring import load_case, show

COLUMNS = ("GMM", "GMM leave-one-out", "GMM shared", "GMM shared, leave-one-out")


def main() -> None:
    models = load_case("pie-ablation", "clean", *COLUMNS).models
    curves = {name: models[name].parts_["prior"].held_out_accuracy for name in COLUMNS}
    header = ["steps", *(f"{steps:.0f}" for steps, _ in curves["GMM"])]
    rows = [[name, *(f"{100 * share:.1f}" for _, share in curve)] for name, curve in curves.items()]
    show("Held-out accuracy, %", [header, *rows])


if __name__ == "__main__":
    main()
