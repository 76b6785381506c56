from .model.dag import DAG as DAG
from .model.network import Network as Network
from .model.variable import Variable as Variable
from .runtime.errors import ArcwiseError as ArcwiseError

__version__: str
from .files.networks.formats import read_network as read_network
from .files.networks.formats import write_network as write_network
