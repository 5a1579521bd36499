"""What the refinement gains on held-out training flashes of PIE. No test image is used."""

from benchmarks.measuring import load_case, show


def main() -> None:
    curve = load_case("pie", "clean", "GMM").models["GMM"].parts_["prior"].held_out_accuracy
    steps = ["steps", *(f"{steps:.0f}" for steps, _ in curve)]
    show("Held-out accuracy, %", [steps, ["GMM", *(f"{100 * share:.1f}" for _, share in curve)]])


if __name__ == "__main__":
    main()
