"""What each column of a file or a request is, for every command."""
