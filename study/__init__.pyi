from .results import Study as Study
