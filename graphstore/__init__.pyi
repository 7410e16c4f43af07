from .errors import StoreError as StoreError
