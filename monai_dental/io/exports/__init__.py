"""What annotation tools export: one module a tool, and one form for all."""
