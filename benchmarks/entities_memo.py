"""Remember the teacher's vectors on disk, so that several sets and seeds pay for encoding once."""

import hashlib
import json
import time
from pathlib import Path

import numpy as np
import torch

from byname.entities.encoder import Encoder


class RememberingEncoder(Encoder):
    """`saved` adds up the CPU seconds that the remembered vectors cost when they were computed."""

    def __init__(self, name: str, folder: Path):
        super().__init__(name)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.saved, self.known = folder, 0.0, {}
        for path in folder.glob("*.index"):
            self._recall(path)

    def encode(self, messages):
        keys = [
            hashlib.blake2b("\0".join(message).encode(), digest_size=12).hexdigest() for message in messages
        ]
        self.saved += sum(self.known[key][1] for key in keys if key in self.known)
        if new := {
            key: message for key, message in zip(keys, messages, strict=True) if key not in self.known
        }:
            began = time.process_time()
            vectors = super().encode(list(new.values()))
            each = (time.process_time() - began) / len(new)
            path = self.folder / f"{next(iter(new))}-{len(new)}.index"
            np.save(path.with_suffix(".npy"), vectors.view(torch.int16).numpy())
            path.write_text(json.dumps(([(key, len(message)) for key, message in new.items()], each)))
            self._recall(path)
        return torch.from_numpy(np.concatenate([self.known[key][0] for key in keys])).view(torch.bfloat16)

    def _recall(self, path: Path) -> None:
        sizes, each = json.loads(path.read_text())
        vectors, at = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r")), 0
        for key, size in sizes:
            self.known[key] = vectors[at : at + size], each
            at += size
