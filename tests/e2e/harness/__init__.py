"""What the end-to-end tests share: scratch databases, the ladle runner, and independent readers of its output."""
