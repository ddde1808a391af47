"""DeepWalk, node2vec, LINE and item graphs on Apache Spark. Needs `pip install hopvec[spark]`."""

from importlib.util import find_spec

if not all(map(find_spec, ["pyspark", "pyarrow", "pandas"])):
    raise ImportError("hopvec.spark needs PySpark, PyArrow and pandas: pip install 'hopvec[spark]'")

from ._estimators import LINE, DeepWalk, Node2Vec
from ._log import item_graph

__all__ = ["LINE", "DeepWalk", "Node2Vec", "item_graph"]
