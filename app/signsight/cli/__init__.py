"""`signsight predict`: files and folders, with no server."""
