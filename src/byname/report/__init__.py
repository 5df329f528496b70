"""What is made from mentions for people to read."""
