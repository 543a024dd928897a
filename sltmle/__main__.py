"""`python -m sltmle` is the `sltmle` command."""

from sltmle.cli.app import main

if __name__ == "__main__":
    main()
