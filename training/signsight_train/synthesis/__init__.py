"""Pictures that we make up: other designs of a sign, wear and weather, cameras, and non-signs."""
