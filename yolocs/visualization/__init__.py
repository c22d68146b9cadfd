"""Drawing of detections, and charts."""
