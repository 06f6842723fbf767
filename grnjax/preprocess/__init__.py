"""What every analysis needs first: transforms, size factors, batches, outliers and slopes."""
