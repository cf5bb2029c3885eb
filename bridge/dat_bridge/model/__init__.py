"""The exported model, and the styles that steer it."""
