"""From the bytes of a picture to the signs in it. Knows no HTTP."""
