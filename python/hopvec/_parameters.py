"""Options as attributes, with scikit-learn's `get_params` and `set_params`."""

from __future__ import annotations

from importlib.util import find_spec
from inspect import Parameter, Signature
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn
from weakref import WeakKeyDictionary

from ._schema import document_options, list_options

if TYPE_CHECKING:
    from typing_extensions import Self

# A lock cannot be an attribute, since estimators are pickled and copied.
_update_locks: WeakKeyDictionary[Parameterized, Lock] = WeakKeyDictionary()


class Parameterized:
    _defaults: ClassVar[dict[str, Any]]
    __signature__: ClassVar[Signature]

    def __init_subclass__(cls, schema: str | None = None) -> None:
        if schema:
            cls._defaults = {name: default for name, default, _ in list_options(schema)}
            options = cls._defaults.items()
            cls.__signature__ = Signature(
                [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in options]
            )
            document_options(schema)(cls)

    def __init__(self, **options: Any) -> None:
        self._check_option_names(options, TypeError)
        self.__dict__.update({**self._defaults, **options})

    def _check_option_names(self, options: dict[str, Any], error_type: type[Exception]) -> None:
        for name in options.keys() - self._defaults.keys():
            names = ", ".join(self._defaults)
            raise error_type(f"{type(self).__name__} has no option {name!r}; it has {names}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults}

    def set_params(self, **options: Any) -> Self:
        self._check_option_names(options, ValueError)
        self.__dict__.update(options)
        return self

    def _get_update_lock(self) -> Lock:
        return _update_locks.setdefault(self, Lock())

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle may predate some of the options.
        self.__dict__.update({**self._defaults, **state})

    def __repr__(self) -> str:
        options = self.get_params().items()
        changed = [f"{name}={value!r}" for name, value in options if value != self._defaults[name]]
        return f"{type(self).__name__}({', '.join(changed)})"


def raise_not_fitted(estimator: object) -> NoReturn:
    error_type: type[Exception] = ValueError
    if find_spec("sklearn"):
        from sklearn.exceptions import NotFittedError

        error_type = NotFittedError
    raise error_type(f"this {type(estimator).__name__} has no trained model; call fit first")
