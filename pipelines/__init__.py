"""Configuration, the warehouse, the models, the run and the ways to start one."""
