"""Vector fields and their integration. Arrays in, arrays out."""
