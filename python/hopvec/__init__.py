"""Graph embeddings and proximity scores, fast.

>>> import hopvec
>>> model = hopvec.Node2Vec(dimensions=16, q=0.5, seed=1).fit([("a", "b"), ("b", "c")])
>>> model.embedding_["a"].shape
(16,)
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._api import __version__ as __version__
else:
    # The API is imported lazily, so that the `hopvec` command starts without NumPy.
    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "spark":
            return import_module(".spark", __name__)
        # `from . import _module` also gets here; loading the API then would be an import cycle.
        if not name.startswith("_") or name in ("__all__", "__version__"):
            api = import_module("._api", __name__)
            exports = [*api.__all__, "__all__", "__version__"]
            globals().update({export: getattr(api, export) for export in exports})
        if name not in globals():
            raise AttributeError(f"module 'hopvec' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
