"""The order in which libc++ iterates over an unordered set or map of strings.

CARLA's Linux server spawns a town's lights in this order, and that decides whose turn comes first.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterable

# CityHash's multipliers
K2 = 0x9AE16A3B2F90404F
K3 = 0xC949D7C7509E6557
K_PAIR = 0x9DDFEA08EB382D69


def hash_order(keys: Iterable[str]) -> list[str]:
    """The distinct keys, after inserting them one by one. It is exact for keys of up to 8 bytes."""
    hashes = {key: _city_hash(key.encode()) for key in keys}
    order: list[str] = []
    buckets: list[int] = []  # of each key in that order
    count = 0
    for key, key_hash in hashes.items():
        if len(order) == count:
            count = _next_prime(2 * count + 1)
            order = _rehashed(order, [hashes[other] % count for other in order])
            buckets = [hashes[other] % count for other in order]
        bucket = key_hash % count
        # A key goes in front of its bucket, and a new bucket in front of all.
        place = buckets.index(bucket) if bucket in buckets else 0
        order.insert(place, key)
        buckets.insert(place, bucket)
    return order


def _rehashed(order: list[str], new_buckets: list[int]) -> list[str]:
    """A key stays put unless an earlier bucket is its own, in which case it moves to its front."""
    members: dict[int, deque[str]] = {}
    newest = None
    for key, bucket in zip(order, new_buckets, strict=True):
        if bucket not in members:
            members[bucket], newest = deque(), bucket
        if bucket == newest:
            members[bucket].append(key)
        else:
            members[bucket].appendleft(key)
    return [key for keys in members.values() for key in keys]


def _next_prime(lowest: int) -> int:
    candidates = itertools.count(max(lowest, 2))
    return next(n for n in candidates if all(n % d for d in range(2, math.isqrt(n) + 1)))


def _city_hash(key: bytes) -> int:
    if not key:
        return K2
    if len(key) < 4:
        head, tail = key[0] + (key[len(key) // 2] << 8), len(key) + (key[-1] << 2)
        return _mixed(head * K2 ^ tail * K3) * K2 % 2**64
    # libc++ shifts in 32 bits here, where CityHash itself does so in 64.
    head = len(key) + (int.from_bytes(key[:4], "little") << 3) % 2**32
    tail = int.from_bytes(key[-4:], "little")
    return _mixed((tail ^ _mixed((head ^ tail) * K_PAIR)) * K_PAIR) * K_PAIR % 2**64


def _mixed(value: int) -> int:
    value %= 2**64
    return value ^ value >> 47
