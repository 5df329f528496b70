"""The model folder: a JSON manifest and one safetensors file, replaced together or not at all.

The arrays' file is named after its content and the manifest names it, so replacing the manifest is the one
step that switches models. Anything else in the folder, such as `corrections.csv`, is left as it is.
"""

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import DTypeLike

from byname.errors import BynameError
from byname.kernels import Array

FORMAT = 1
MANIFEST = "manifest.json"
_LOCK = ".lock"

T = TypeVar("T")


@dataclass(frozen=True)
class Stored:
    """A model as it is saved. The getters raise ValueError for whatever a kernel could not safely take."""

    settings: Mapping[str, Any]
    arrays: Mapping[str, Array]

    def setting(self, name: str, kind: type[T]) -> T:
        return msgspec.convert(self.settings[name], kind)

    def array(
        self,
        name: str,
        dtype: DTypeLike,
        shape: tuple[int | None, ...] = (None,),
        *,
        within: range | None = None,
        default: Array | None = None,
    ) -> Array:
        """An array of this type and shape (None for any length), holding only values `within` a range.

        `default` stands in for an array that earlier releases did not store.
        """
        array = self.arrays[name] if default is None else self.arrays.get(name, default)
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not fits:
            raise ValueError(f"{name} has the wrong type or shape")
        if within is not None and array.size and not within.start <= array.min() <= array.max() < within.stop:
            raise ValueError(f"{name} holds a value out of range")
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise ValueError(f"{name} holds a value that is not a number")
        return array

    def records(self, name: str, dtype: np.dtype[Any], **within: range) -> Array:
        """An array of records, stored as its bytes, with the named fields each within a range."""
        records = self.array(name, np.uint8).view(dtype)
        fields = Stored({}, {f"{name} {field}": records[field] for field in within})
        for field, allowed in within.items():
            fields.array(f"{name} {field}", dtype[field], within=allowed)
        return records

    def bounds(self, name: str, groups: int, total: int) -> Array:
        """The int64 offsets that cut `total` rows into `groups` runs."""
        bounds = self.array(name, np.int64, (groups + 1,), within=range(total + 1))
        if (np.diff(bounds) < 0).any():
            raise ValueError(f"{name} is out of order")
        return bounds


class _Version(msgspec.Struct):
    byname_format: int


class _Manifest(_Version):
    method: str
    checksum: str
    settings: msgspec.Raw


def _checksum(method: str, settings: bytes | msgspec.Raw, arrays: bytes) -> str:
    digest = hashlib.sha256(method.encode() + msgspec.json.format(settings, indent=-1))
    digest.update(arrays)
    return digest.hexdigest()


def _arrays_file(folder: Path, checksum: str) -> Path:
    return folder / f"arrays-{checksum[:16]}.safetensors"


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would fail, or would mix a model with something that is not one."""
    if not folder.exists():
        if not folder.absolute().parent.is_dir():
            raise BynameError(f"there is no folder {folder.parent} to save the model in", folder)
    elif not folder.is_dir() or not (_holds_model(folder) or _is_unused(folder)):
        raise BynameError("exists and is not a byname model; choose another name", folder)


def _holds_model(folder: Path) -> bool:
    """Whether the folder is a model, even a damaged one."""
    manifest = folder / MANIFEST
    return manifest.is_file() and (b"byname_format" in manifest.read_bytes() or any(_array_files(folder)))


def _is_unused(folder: Path) -> bool:
    """Whether the folder holds at most what an interrupted save leaves."""
    leftovers = set(_array_files(folder))
    return all(
        (path.name.startswith(".") and path.is_file()) or path in leftovers for path in folder.iterdir()
    )


def _array_files(folder: Path) -> Iterator[Path]:
    return folder.glob("arrays-*.safetensors")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers, in any process or thread, out of a model folder. A thread may nest this."""
    from filelock import FileLock

    with FileLock((folder / _LOCK).resolve(), is_singleton=True):
        yield


def save(folder: Path, method: str, stored: Stored) -> None:
    check_destination(folder)
    try:
        if folder.exists():
            with locked(folder):
                _write(folder, method, stored)
            return
        draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.tmp")
        try:
            draft.mkdir()
            _write(draft, method, stored)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise BynameError(f"cannot save the model: {error.strerror}", folder) from error


def _write(folder: Path, method: str, stored: Stored) -> None:
    from byname.formats.atomic import replacing

    arrays = safetensors.numpy.save(
        {name: np.ascontiguousarray(array) for name, array in stored.arrays.items()}
    )
    settings = msgspec.json.encode(stored.settings)
    checksum = _checksum(method, settings, arrays)
    current = _arrays_file(folder, checksum)
    manifest = msgspec.json.encode(_Manifest(FORMAT, method, checksum, msgspec.Raw(settings)))
    for path, content in (current, arrays), (folder / MANIFEST, manifest):
        with replacing(path) as draft:
            draft.write_bytes(content)
    for path in _array_files(folder):
        if path != current:
            path.unlink(missing_ok=True)


def load(folder: Path) -> tuple[str, Stored]:
    """A model's method and content, checked against its checksum."""
    if not (folder / MANIFEST).is_file():
        problem = f"not a byname model: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise BynameError(problem, folder)
    with reporting_damage(folder):
        while True:
            written = (folder / MANIFEST).read_bytes()
            version = msgspec.json.decode(written, type=_Version).byname_format
            if version != FORMAT:
                raise BynameError(
                    f"the model has format {version} and this byname reads {FORMAT}; upgrade byname", folder
                )
            manifest = msgspec.json.decode(written, type=_Manifest)
            try:
                arrays = _arrays_file(folder, manifest.checksum).read_bytes()
                break
            except FileNotFoundError:
                if (folder / MANIFEST).read_bytes() == written:  # Else a new model came in between.
                    raise ValueError("its arrays are missing") from None
        if _checksum(manifest.method, manifest.settings, arrays) != manifest.checksum:
            raise ValueError("its files do not match their checksum")
        return manifest.method, Stored(msgspec.json.decode(manifest.settings), safetensors.numpy.load(arrays))


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn what goes wrong while a model is unpacked into one clear error."""
    try:
        yield
    except (ValueError, LookupError, TypeError, msgspec.MsgspecError, safetensors.SafetensorError) as error:
        raise BynameError(f"the model is damaged ({error}); learn or train it again", folder) from error
