"""Finds and imports the model that `--model` names. Nothing else ever imports a user's model."""

import importlib
import inspect
import os
import sys
import traceback
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from pilot_core.errors import InputError, first_fault
from pilot_core.files import sha256
from pilot_core.module_names import modules_of
from pilot_core.settings import Settings
from pilot_core.source_digest import is_installed, package_root, users_source_files
from policy.config import PolicyConfig
from policy.model import Model

LONE_MODULE = "carla_pilot_users_model"  # the file's own name may be taken, as `policy` is
REQUIRED_METHODS = ("inputs", "forward", "prediction")


class ModelFile(Settings):
    path: Path
    class_name: str | None = None  # needed only if the file defines several models

    @classmethod
    def find(cls, given: str | os.PathLike[str]) -> "ModelFile":
        """Takes a Python file or a module's name, either of which may be followed by `:Class`."""
        name, _, class_name = (text := os.fspath(given)).rpartition(":")
        if not (name and class_name.isidentifier()):
            name, class_name = text, ""
        path = Path(name) if name.endswith(".py") else _file_of_module(name)
        if not (path and path.is_file()):
            raise InputError(f"--model must be a Python file or a module, and there is no {name}.")
        return cls(path=path.resolve(), class_name=class_name or None)

    def __str__(self) -> str:
        """What `find` would read back."""
        return ":".join(filter(None, (str(self.path), self.class_name)))

    def sha256(self) -> str:
        """Of the file, and of the modules beside it that it imports."""
        return sha256(*users_source_files(self.path))

    def load(self) -> type[Model]:
        try:
            module = _imported(self.path)
        except Exception as error:
            raise InputError(f"{self.path} does not import: {users_fault(error)}") from error
        models = {
            name: value
            for name, value in vars(module).items()
            if inspect.isclass(value)
            and issubclass(value, Model)
            and (name == self.class_name if self.class_name else _is_from(value, module))
        }
        if not models:
            wanted = f"subclass {self.class_name}" if self.class_name else "subclass"
            raise InputError(f"{self.path} defines no {wanted} of carla_pilot.Model.")
        if len(models) > 1:
            raise InputError(
                f"{self.path} defines {', '.join(models)}. Choose one, as in --model "
                f"{self.path.name}:{list(models)[-1]}."
            )
        (model,) = models.values()
        require_methods(model, *REQUIRED_METHODS)
        return model


def require_methods(model: type[Model], *names: str) -> None:
    if lacking := [name for name in names if getattr(model, name) is getattr(Model, name)]:
        raise InputError(f"The model {model.__name__} lacks the method {lacking[0]}().")


def built(model: type[Model], config: PolicyConfig) -> Model:
    try:
        inspect.signature(model).bind(config, **config.model)
    except TypeError as error:
        raise InputError(
            f"{model.__name__} is built with the configuration and the keywords in policy.model, "
            f"which fails: {error}."
        ) from error
    return model(config, **config.model)


def users_fault(error: Exception) -> str:
    """An error in the user's code, and where it was raised."""
    frames = traceback.extract_tb(error.__traceback__)
    place = (
        ""
        if isinstance(error, SyntaxError)
        else f" ({frames[-1].filename}, line {frames[-1].lineno})"
    )
    return f"{type(error).__name__}: {first_fault(error)}{place}"


def _is_from(model: type, module: ModuleType) -> bool:
    return model.__module__ == module.__name__


def _file_of_module(name: str) -> Path | None:
    """Looks in the current folder too, as `python -m` does."""
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    _add_to_path(Path.cwd())
    try:
        with modules_of(ours=False):
            spec = find_spec(name)
    except ModuleNotFoundError:
        return None
    except Exception as error:
        raise InputError(f"{name} does not import: {users_fault(error)}") from error
    return Path(spec.origin) if spec and spec.origin else None


def _imported(path: Path) -> ModuleType:
    """A file in a package is imported as part of it, so that its relative imports work."""
    root = package_root(path)
    _add_to_path(root)
    if not is_installed(path) and str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # models often load a backbone
    with modules_of(ours=False):
        _forget([] if is_installed(path) else users_source_files(path))
        if root != path.parent:
            name = ".".join(path.relative_to(root).with_suffix("").parts)
            return importlib.import_module(name.removesuffix(".__init__"))
        spec = spec_from_file_location(LONE_MODULE, path)
        assert spec
        assert spec.loader
        module = sys.modules[LONE_MODULE] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _forget(files: list[Path]) -> None:
    """In a notebook they may have been edited since they were last imported."""
    names = set(map(str, files))
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in names:
            del sys.modules[name]


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
