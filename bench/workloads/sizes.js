export const sumBelow = (n) => (n * (n - 1)) / 2;

/** Sizes, and the result of adding up `factor * i` for each `i` below the size. */
export const summing = (size, factor = 1) => ({ warmUp: size / 10, size, expected: (n) => factor * sumBelow(n) });

/** Each item adds `factor` to the result. */
export const counting = (size, factor = 1) => ({ warmUp: size / 10, size, expected: (n) => factor * n });

/** A slow peer that is given fewer items. The figure must be one per item. */
export const fewer = (contender, size) => ({ contender, warmUp: size / 10, size });
