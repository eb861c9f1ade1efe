"""The engine executes plans, keeps the store and runs workers. It knows no check."""
