"""The programs that ladle is compared with, each used as its own documentation advises."""
