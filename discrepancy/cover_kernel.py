"""Kernels on rounded entries: tabu search, and the block cover of all column subsets.

The tables are those of `rounding.Rounded`; `columns` is empty in ℓ₂. Numba's cache does not see
across files, so kernels that call each other stay in this one.
"""

from numba import uint64

from certbound.discrepancy.compiled import helper, kernel
from certbound.discrepancy.lanes import (
    LANES,
    exceeds,
    larger,
    load,
    magnitude,
    spread,
    store,
    total,
    widen,
)
from certbound.discrepancy.problem import Array

SIGNS, MEMBERS, FROZEN, BEST, PULLS = range(5)
"""The rows of tabu's `scratch`. PULLS is gram·SIGNS."""
PLUS, MINUS, NORM, SIZE = range(4)
"""The fields of a stored colouring: two column masks, bᵀ·gram·b and the size of the support."""
DONE, HARD, PAUSED = range(3)
_NEVER = 1 << 62


@kernel
def tabu(
    gram: Array,
    columns: Array,
    scratch: Array,
    image: Array,
    count: int,
    need: int,
    level: int,
    goal: int,
    steps: int,
    seed: int,
) -> int:
    """Recolour the first `count` MEMBERS, one at a time, until the value is at most `goal`.

    Each colouring at or below `level` is copied to BEST and lowers it. Returns the last level.
    """
    squared = columns.shape[1] == 0
    for i in range(0, gram.shape[1], LANES):
        store(scratch, PULLS, i, spread(gram, 0))
        store(scratch, FROZEN, i, spread(gram, 0))
    for i in range(0, columns.shape[1], LANES):
        store(image, 0, i, spread(columns, 0))
    norm = size = 0
    zero = spread(columns, 0)
    # The first `count` moves put in the given colouring.
    for step in range(-count, steps):
        if step < 0:
            chosen = scratch[MEMBERS, step + count]
            old, new = 0, scratch[SIGNS, chosen]
        else:
            least, chosen, old, new = _NEVER, -1, 0, 0
            bar = spread(columns, max(0, level - 1 - (level >> 2)))
            for place in range(count):
                j = scratch[MEMBERS, place]
                if scratch[FROZEN, j] > step:
                    continue
                sign = scratch[SIGNS, j]
                for option in range(1 + (sign == 0 or size > need)):
                    other = sign * (option - 1) if sign else 2 * option - 1
                    change = other - sign
                    if squared:
                        score = change * (2 * scratch[PULLS, j] + change * gram[j, j])
                    else:
                        before, after = spread(columns, sign), spread(columns, other)
                        penalty = spread(gram, 0)
                        for i in range(0, columns.shape[1], LANES):
                            column = load(columns, j, i)
                            moved = load(image, 0, i) - before * column + after * column
                            penalty = penalty + widen(larger(magnitude(moved) - bar, zero))
                        score = total(penalty)
                    score = 16 * score + (seed >> place % 24 & 15)
                    if score < least:
                        least, chosen, old, new = score, j, sign, other
            seed = (seed * 1103515245 + 12345) % 2147483647
            if chosen < 0:
                continue
            scratch[FROZEN, chosen] = step + 2 + (seed >> 8) % (2 + min(count // 4, 10))
            scratch[SIGNS, chosen] = new

        change = new - old
        norm += change * (2 * scratch[PULLS, chosen] + change * gram[chosen, chosen])
        size += abs(new) - abs(old)
        times = spread(gram, change)
        for i in range(0, gram.shape[1], LANES):
            store(scratch, PULLS, i, load(scratch, PULLS, i) + times * load(gram, chosen, i))
        before, after, largest = spread(columns, old), spread(columns, new), zero
        for i in range(0, columns.shape[1], LANES):
            column = load(columns, chosen, i)
            moved = load(image, 0, i) - before * column + after * column
            store(image, 0, i, moved)
            largest = larger(largest, magnitude(moved))
        if step < -1 or (norm > level if squared else exceeds(largest, spread(columns, level))):
            continue
        value = norm if squared else 0
        for i in range(columns.shape[1]):
            value = max(value, abs(image[0, i] + 0))
        for i in range(0, gram.shape[1], LANES):
            store(scratch, BEST, i, load(scratch, SIGNS, i))
        level = value - 1
        if value <= goal:
            break
    return level


@helper
def _extend(
    gram: Array,
    columns: Array,
    facts: Array,
    pulls: Array,
    images: Array,
    counts: Array,
    ranking: Array,
    parent: int,
    child: int,
    j: int,
    need: int,
    most: int,
) -> None:
    """Fill pool `child` with the `most` shortest extensions of pool `parent` by column j.

    Colouring r of pool p is row r·len(counts) + p of facts, pulls and images.
    """
    pools, kept = len(counts), 0
    for rank in range(counts[parent]):
        source = rank * pools + parent
        pull = pulls[source, j]
        for option in range(3):
            sign = 0 if option == 2 else (1 - 2 * option) * (-1 if pull > 0 else 1)
            size = facts[source, SIZE]
            if size + abs(sign) < need or (size == 0 and option == 1):
                continue
            key = (facts[source, NORM] + sign * (2 * pull + sign * gram[j, j])) * 1024
            key += 4 * rank + sign + 1
            place = kept
            while place > 0 and ranking[place - 1] > key:
                ranking[place] = ranking[place - 1]
                place -= 1
            ranking[place] = key
            kept = min(kept + 1, most)
    counts[child] = kept
    for rank in range(most):
        key = ranking[rank if rank < kept else 0]
        sign, source, target = (
            (key & 3) - 1,
            (key >> 2 & 255) * pools + parent,
            rank * pools + child,
        )
        facts[target, PLUS] = facts[source, PLUS] | (sign > 0) << j
        facts[target, MINUS] = facts[source, MINUS] | (sign < 0) << j
        facts[target, NORM] = key >> 10
        facts[target, SIZE] = facts[source, SIZE] + abs(sign)
        wide, narrow = spread(gram, sign), spread(columns, sign)
        for i in range(0, gram.shape[1], LANES):
            store(pulls, target, i, load(pulls, source, i) + wide * load(gram, j, i))
        for i in range(0, columns.shape[1], LANES):
            store(images, target, i, load(images, source, i) + narrow * load(columns, j, i))


@helper
def _list_subsets(wanted: Array, first: int, unsettled: Array) -> int:
    """Copy the entries from `first` on of an increasing list that ends with its length."""
    count, skipped = wanted[-1], 0
    while skipped < count and wanted[skipped] < first:
        skipped += 1
    for place in range(count - skipped):
        unsettled[place] = wanted[uint64(skipped + place)]
    return int(count - skipped)


@helper
def _sift_rows(
    images: Array, high: int, base: int, threshold: int, unsettled: Array, left: int, flips: Array
) -> int:
    """Keep the low subsets whose colouring, with either sign, fails beside `high`."""
    kept, limit = 0, spread(images, threshold)
    for place in range(left):
        low = unsettled[place]
        plus = minus = spread(images, 0)
        for i in range(0, images.shape[1], LANES):
            a, b = load(images, high, i), load(images, base + low, i)
            plus, minus = larger(plus, magnitude(a + b)), larger(minus, magnitude(a - b))
        flip = exceeds(plus, limit)
        unsettled[uint64(kept)], flips[low] = low, flip
        kept += flip & exceeds(minus, limit)
    return kept


@helper
def _sift_squares(
    pulls: Array,
    low_signs: Array,
    high: int,
    base: int,
    room: int,
    unsettled: Array,
    left: int,
    flips: Array,
) -> int:
    """The same in ℓ₂. `low_signs` has the squared norm in its last lane, and a mask at its end."""
    kept, pull = 0, load(pulls, high, 0) * load(low_signs, len(low_signs) - 1, 0)
    for place in range(left):
        low = unsettled[place]
        cross = total(load(low_signs, base + low, 0) * pull)
        unsettled[uint64(kept)], flips[low] = low, cross > 0
        kept += low_signs[uint64(base + low), LANES - 1] - 2 * abs(cross + 0) > room
    return kept


@kernel
def sweep(
    gram: Array,
    columns: Array,
    needs: Array,
    sizes: Array,
    wanted: Array,
    pairs: Array,
    facts: Array,
    pulls: Array,
    images: Array,
    counts: Array,
    ranking: Array,
    low_signs: Array,
    unsettled: Array,
    flips: Array,
    scratch: Array,
    image: Array,
    record: Array,
    position: Array,
    stop: int,
    threshold: int,
    steps: int,
    budget: int,
) -> int:
    """Find a colouring at or below `threshold` for each subset from position[0] up to `stop`.

    A subset is a mask. Its low bits pick one of len(sizes) stored pools; its high bits, the block,
    get a pool of their own, and `pairs` lists the ranks to combine. On HARD, position[0] is a
    subset that resisted. If `record` is not empty, it receives each subset's colouring.
    """
    width, squared, lows, pools = len(gram), columns.shape[1] == 0, len(sizes), len(counts)
    low_bits, most = sizes[lows - 1], len(facts) // pools
    if counts[0] == 0:
        counts[0] = counts[lows] = 1
        for low in range(1, lows):
            j, need = sizes[(low & -low) - 1], needs[sizes[low]]
            _extend(
                gram,
                columns,
                facts,
                pulls,
                images,
                counts,
                ranking,
                low & (low - 1),
                low,
                j,
                need,
                most,
            )
            for own in range(low, len(facts), pools):
                low_signs[own, LANES - 1] = facts[own, NORM]
                for j in range(low_bits):
                    low_signs[own, j] = (facts[own, PLUS] >> j & 1) - (facts[own, MINUS] >> j & 1)
    built = 0
    while position[0] < stop:
        if budget <= 0:
            return PAUSED
        first = position[0] & (lows - 1)
        block = position[0] - first
        # The pools of the columns that this block shares with the last one, from the top, stay.
        depth = 0
        for j in range(width - 1, low_bits - 1, -1):
            if block >> j & 1:
                depth += 1
                if block >> j != built >> j:
                    pool = lows + depth
                    _extend(
                        gram,
                        columns,
                        facts,
                        pulls,
                        images,
                        counts,
                        ranking,
                        pool - 1,
                        pool,
                        j,
                        needs[depth],
                        most,
                    )
        built = block

        left, pool = _list_subsets(wanted[depth], first, unsettled), lows + depth
        for pair in range(len(pairs)):
            if left == 0:
                break
            if pairs[pair, 0] >= counts[pool]:
                continue
            high, base = pairs[pair, 0] * pools + pool, pairs[pair, 1] * pools
            budget -= left + 8
            if squared:
                room = threshold - facts[high, NORM]
                left = _sift_squares(pulls, low_signs, high, base, room, unsettled, left, flips)
            else:
                left = _sift_rows(images, high, base, threshold, unsettled, left, flips)
            for low in range(first, lows if len(record) else 0):
                if flips[low] >= 0:
                    own, flip, flips[low] = base + low, flips[low], -1
                    record[block + low, PLUS] = facts[high, PLUS] | facts[own, PLUS + flip]
                    record[block + low, MINUS] = facts[high, MINUS] | facts[own, MINUS - flip]

        for place in range(left):
            low = unsettled[place]
            position[0] = subset = block + low
            if budget <= 0 and place > 0:
                return PAUSED
            plus_mask = facts[low, PLUS] | facts[lows + depth, PLUS]
            minus_mask = facts[low, MINUS] | facts[lows + depth, MINUS]
            count = 0
            for j in range(width):
                scratch[SIGNS, j] = (plus_mask >> j & 1) - (minus_mask >> j & 1)
                scratch[MEMBERS, count] = j
                count += subset >> j & 1
            budget -= steps
            seed = subset % 2147483647
            level = tabu(
                gram,
                columns,
                scratch,
                image,
                count,
                needs[count],
                threshold,
                threshold,
                steps,
                seed,
            )
            position[1] += 1
            if level == threshold:
                return HARD
            if len(record):
                record[subset, PLUS] = record[subset, MINUS] = 0
                for j in range(width):
                    record[subset, PLUS] |= (scratch[BEST, j] > 0) << j
                    record[subset, MINUS] |= (scratch[BEST, j] < 0) << j
        position[0] = block + lows
    return DONE
