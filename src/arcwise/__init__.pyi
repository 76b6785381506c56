from .model.dag import DAG as DAG
from .model.network import Network as Network
from .model.variable import Variable as Variable
from .runtime.errors import ArcwiseError as ArcwiseError

__version__: str
