"""One module for each command, named as the command is. It holds a Click `command`."""
