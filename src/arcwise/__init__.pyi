from .model.dag import DAG as DAG
from .model.network import Network as Network
from .model.variable import Variable as Variable
from .runtime.errors import ArcwiseError as ArcwiseError

__version__: str
from .files.networks.formats import read_network as read_network
from .files.networks.formats import write_network as write_network
from .model.handwritten import build_network as build_network
from .model.handwritten import gaussian as gaussian
from .model.handwritten import noisy_max as noisy_max
from .model.handwritten import noisy_or as noisy_or
from .model.handwritten import table as table
from .files.networks.graphs import from_networkx as from_networkx
from .files.networks.graphs import to_networkx as to_networkx
