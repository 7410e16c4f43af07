from .errors import InputError as InputError
from .identifiers import Resolver as Resolver
from .manifest import Source as Source
from .manifest import read_manifest as read_manifest
from .manifest import source as source
