"""Box and Behnken's (1960) designs: a two-level factorial in each block of a few options.

The blocks are those of the paper's Table 4, as pyDOE 1.8 lists them, with options numbered from 0.
For any other number of options, every pair is a block.
"""

import itertools

Block = tuple[int, ...]


def _rotations(first: Block, options: int) -> list[Block]:
    return [tuple(sorted((at + shift) % options for at in first)) for shift in range(options)]


def _listed(blocks: str) -> list[Block]:
    """Read blocks that are each written as a word of hexadecimal digits."""
    return [tuple(int(digit, 16) for digit in block) for block in blocks.split()]


_BLOCKS = {
    6: _rotations((0, 1, 3), 6),
    7: _rotations((0, 1, 3), 7),
    9: _listed("036 147 258  012 345 678  048 237 156  057 138 246  036 147 258"),
    10: _listed("1569 0149 1267 1358 0789 2349 0367 2468 0258 3457"),
    11: _rotations((0, 1, 2, 4, 7), 11),
    12: _rotations((0, 1, 4, 6), 12),
    16: _listed(
        "0158 237a 49cd 6bef  1269 034b 5ade 78cf  145c 367e 089d 2abf "
        "256d 047f 19ae 38bc  02ce 13df 468a 579b  359f 248e 06ac 17bd"
    ),
}
_HALVED = 5
"""A block of this size takes only the half of its corners with an even number of low levels."""


def rows(options: int) -> list[list[int]]:
    """Return levels 0, 1 and 2. Options outside a block stay at 1; the last row is the centre."""
    found = []
    for block in _BLOCKS.get(options) or itertools.combinations(range(options), 2):
        for corner in itertools.product((0, 2), repeat=len(block)):
            if len(block) == _HALVED and corner.count(0) % 2:
                continue
            row = [1] * options
            for at, level in zip(block, corner, strict=True):
                row[at] = level
            found.append(row)
    return [*found, [1] * options]
