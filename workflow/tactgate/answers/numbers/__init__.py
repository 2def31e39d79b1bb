"""Read numbers in any common notation or language, by their exact value."""
