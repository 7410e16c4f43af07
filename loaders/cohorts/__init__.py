"""Expression matrices and clinical tables, in the layouts in which researchers have them."""
