"""Options that a scikit-learn search can reach, without importing scikit-learn."""

from inspect import signature
from typing import Any, Self


class Settings:
    """An object that keeps each argument of its constructor as an attribute of that name."""

    def get_params(self, deep: bool = False) -> dict[str, Any]:
        """The constructor's arguments. `deep` is there for scikit-learn."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **changes: Any) -> Self:
        """Changes them, as if the object were made anew. `a__b` reaches option b of option a.

        The `changes` are given as keywords.
        """
        options = self.get_params() | {k: v for k, v in changes.items() if "__" not in k}
        for key in (key for key in changes if "__" in key):
            owner, name = key.split("__", 1)
            if not hasattr(options.get(owner), "set_params"):
                raise ValueError(f"{key} can't be set, as {owner} has no options of its own")
            options[owner].set_params(**{name: changes[key]})
        vars(self).update(vars(type(self)(**options)))
        return self
