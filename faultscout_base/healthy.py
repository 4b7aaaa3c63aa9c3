"""Which class means that nothing is wrong: one rule for plants and robots."""

from collections.abc import Iterable
from typing import Any

from faultscout_base.checks import require
from faultscout_base.names import letters, name_key, suggestion

_USUAL_NAMES = (
    "normal",
    "healthy",
    "ok",
    "nominal",
    "normaloperation",
    "nofault",
    "nofailure",
    "faultfree",
    "unfaulted",
    "good",
    "none",
)
_CLASSES_LISTED = 12


def healthy_class(classes: Iterable[Any], label: Any = None) -> int | None:
    """Find the class that means "nothing is wrong".

    Parameters
    ----------
    classes : iterable
        The labels, as in a model's ``classes_``.
    label : optional
        The healthy label, in any letter case. By default it is the first of "normal", "healthy",
        "ok", "no fault" and the like that is a class, however its words are joined.

    Returns
    -------
    int or None
        Its index in `classes`. None if no label is given and no class has a usual name.

    Examples
    --------
    >>> healthy_class(["leak", "No_Fault"])
    1
    >>> healthy_class([0.0, 1.0, 2.0], "0")
    0
    """
    names = [str(each) for each in classes]
    if label is None:
        joined = [letters(name) for name in names]
        return next((joined.index(usual) for usual in _USUAL_NAMES if usual in joined), None)
    wanted = str(label)
    key, *keys = (name_key(name.removesuffix(".0")) for name in (wanted, *names))
    require(
        key in keys,
        f"There is no class {wanted!r} to call healthy.{suggestion(wanted, names)} "
        f"The classes are {', '.join(map(repr, names[:_CLASSES_LISTED]))}.",
    )
    return names.index(wanted) if wanted in names else keys.index(key)
