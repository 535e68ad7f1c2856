"""What the screens show, read and shaped without Textual."""
