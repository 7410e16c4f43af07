"""The parts of the report, one module for each topic."""
