from .comparison import write_comparison as write_comparison
from .neighbourhood import write_neighbourhood as write_neighbourhood
from .page import write_report as write_report
from .page import write_study as write_study
