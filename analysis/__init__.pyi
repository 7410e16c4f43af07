from .errors import AnalysisError as AnalysisError
