"""What each stage minimises. Every loss is in FP32."""
