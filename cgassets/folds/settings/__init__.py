"""The ways of splitting genes into folds, one file each. `base.py` says what a setting provides."""

from collections.abc import Iterable

from cgassets.folds.settings.base import Setting
from cgassets.folds.settings.domain import Domain
from cgassets.folds.settings.grouped import Grouped
from cgassets.folds.settings.own_groups import OwnGroups
from cgassets.folds.settings.position import Position
from cgassets.folds.settings.published import Published
from cgassets.folds.settings.stratified import Stratified

# What `settings` can name in a study file, besides the user's groups. A new one needs a place here.
BUILT_IN_SETTINGS: dict[str, Setting] = {
    setting.name: setting
    for setting in (Stratified(), Grouped(), Domain(), Position(), Published())
}
PUBLISHED, POSITION = Published.name, Position.name


def setting_named(name: str) -> Setting:
    """Return a built-in setting, or else that of the user's groups of this name."""
    return BUILT_IN_SETTINGS.get(name) or OwnGroups(name)


def leading_setting(names: Iterable[str]) -> str:
    """Return the one of these settings that best keeps relatives apart."""
    return min(names, key=lambda name: setting_named(name).rank)
