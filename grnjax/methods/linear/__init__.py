"""The methods that regress a gene's next step on the present levels, and their subset searches."""
