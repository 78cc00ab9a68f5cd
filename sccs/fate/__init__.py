"""The model: anchors, propagation, and the metrics of each cell."""
