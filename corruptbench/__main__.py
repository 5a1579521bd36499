import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a user's `random.py` would stand in for Python's.
    if not sys.flags.safe_path:
        sys.path.append(sys.path.pop(0))

    from corruptbench.cli import main

    main()
